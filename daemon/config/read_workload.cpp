#include "config/read_workload.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "config/read_allocator.hpp"

namespace heapsoak {
namespace {

std::vector<std::string> all_keys() {
  std::vector<std::string> all{"name",    "params",  "inputs",     "threads",    "rate",  "schedule",
                               "arena",   "budget",  "allow",      "variant_of", "sites", "tolerance",
                               "warm_up", "ceiling", "allocators", "known_sites"};
  for (const WorkloadKind& kind : AllKinds::blanks()) {
    const KindKeys keys = keys_of(kind);
    all.insert(all.end(), keys.sources.begin(), keys.sources.end());
    all.insert(all.end(), keys.own.begin(), keys.own.end());
  }
  return all;
}

void read_kind(const Value& item, WorkloadPlan& workload) {
  std::optional<Value> source;
  std::vector<std::string> choices;
  for (const WorkloadKind& kind : AllKinds::blanks()) {
    for (const std::string& key : keys_of(kind).sources) {
      choices.push_back("`" + key + "`");
      const auto found = item.find(key);
      if (!found) continue;
      if (source && kind.index() == workload.kind.index() && std::ranges::count(keys_of(kind).own, key) > 0)
        continue;
      if (source) found->reject(fmt::format("a workload has `{}` or `{}`, not both", source->key(), key));
      source = found;
      workload.kind = kind;
    }
  }
  if (!source) {
    item.reject(fmt::format("'{}' needs {} or {}", workload.name,
                            join({choices.begin(), choices.end() - 1}, ", "), choices.back()));
  }
  workload.source_where = source->where();
  std::visit([&](auto& kind) { kind = kind.read(item, *source, workload); }, workload.kind);
  workload.traits = traits_of(workload.kind);
  for (const WorkloadKind& other : AllKinds::blanks()) {
    KindKeys theirs = keys_of(other);
    for (const std::string& key : keys_of(workload.kind).own) std::erase(theirs.own, key);
    item.reject_keys(theirs.own, theirs.own_refusal);
  }
}

std::map<std::string, double> read_budget(const Value& value) {
  value.allow_only(names_of(budget_measures));
  std::map<std::string, double> budget;
  for (const BudgetMeasure& measure : budget_measures) {
    const auto limit = value.find(measure.name);
    if (!limit) continue;
    budget[limit->key()] = measure.unit == MeasureUnit::count   ? limit->as(parse_number)
                           : measure.unit == MeasureUnit::bytes ? static_cast<double>(limit->as(parse_size))
                                                                : to_seconds(limit->as(parse_duration));
  }
  return budget;
}

std::set<FindingKind> read_findings(const Value& value) {
  std::set<FindingKind> kinds;
  for (const Value& item : value.items()) {
    kinds.insert(static_cast<FindingKind>(item.choice({finding_names.begin(), finding_names.end()})));
  }
  return kinds;
}

void read_allow(const Value& value, const std::vector<std::string>& allocators, WorkloadPlan& workload) {
  if (!value.is_map()) {
    workload.allow[""] = read_findings(value);
    return;
  }
  value.allow_only(workload.builds && !workload.traits.is_only_watched ? names_of(workload.builds->timed)
                   : workload.allocators.empty()                       ? allocators
                                                                       : names_of(workload.allocators));
  for (const Value& entry : value.entries()) workload.allow[entry.key()] = read_findings(entry);
}

void read_own_allocators(const Value& list, const std::vector<AllocatorPlan>& nameable,
                         WorkloadPlan& workload) {
  if (workload.builds)
    list.reject(fmt::format("a `{}` comes with its allocator", keys_of(workload.kind).name));
  if (list.items().empty()) list.reject("the list is empty");
  for (const Value& item : list.items()) {
    const AllocatorPlan allocator =
        item.is_map() ? read_allocator(item) : nameable[item.choice(names_of(nameable))];
    if (std::ranges::count(workload.allocators, allocator.name, &AllocatorPlan::name) > 0)
      item.reject(fmt::format("the name '{}' is repeated", allocator.name));
    workload.allocators.push_back(allocator);
    if (!item.is_map() && allocator.where == "--allocators") workload.allocators.back().where = item.where();
  }
}

void read_known_sites(const Value& list, WorkloadPlan& workload) {
  if (!workload.wants_sites) list.reject("with `sites: false` no stacks are sampled, so none can be known");
  if (list.items().size() > most_known_sites)
    list.reject(fmt::format("the limit is {} items", most_known_sites));
  for (const Value& item : list.items()) workload.known_sites.push_back(item.as(parse_known_site));
}

void read_pace(const Value& value, WorkloadPlan& workload) {
  if (const auto threads = value.find("threads")) {
    const std::uint64_t count = threads->positive(parse_count);
    if (count > most_threads) threads->reject(fmt::format("the limit is {}", format_count(most_threads)));
    workload.threads = static_cast<std::uint32_t>(count);
  }
  if (const auto rate = value.find("rate")) {
    workload.rate = rate->positive(parse_number);
    if (*workload.rate < 1e-5 || *workload.rate > 1e9)
      rate->reject("must be between 1e-5 and 1e9 calls a second");
    workload.schedule = Schedule::free;
  }
}

void read_reload_every(const Value& value, WorkloadPlan& workload) {
  if (value.text().find_first_of("smhd") == std::string::npos) {
    workload.reload_calls = value.as(parse_calls);
  } else {
    workload.reload_interval = value.as(parse_run_length);
  }
}

// Names that start with a dot, such as .gitkeep, are not inputs.
void list_files(const fs::path& path, std::vector<fs::path>& files) {
  if (!fs::is_directory(path)) return files.push_back(path);
  for (auto entry = fs::recursive_directory_iterator(path); entry != fs::recursive_directory_iterator();
       ++entry) {
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (!entry->is_directory()) {
      files.push_back(entry->path());
    }
  }
}

void resolve_inputs(WorkloadPlan& workload) {
  const std::string where = workload.inputs_where + ": inputs";
  try {
    for (const fs::path& path : workload.input_paths) list_files(path, workload.input_files);
  } catch (const fs::filesystem_error& error) {
    fail("{}: {}: {}", where, error.path1().string(), error.code().message());
  }
  if (workload.input_files.empty())
    fail("{}: {} holds no files", where, workload.input_paths.front().string());
  std::ranges::sort(workload.input_files);
  workload.input_count = workload.input_files.size();
  std::uint64_t bytes = 0;
  for (const fs::path& file : workload.input_files) {
    require_file(file, where);
    bytes += fs::file_size(file);
  }
  if (bytes > most_input_bytes) {
    fail("{}: the files hold {}, and the limit is {}", where, format_bytes(static_cast<double>(bytes)),
         format_bytes(most_input_bytes));
  }
}

}  // namespace

std::string parse_known_site(std::string_view text) {
  std::string entry(trim(text));
  // A function is often written with its parameters. A frame has a space before its place.
  if (const std::size_t open = entry.rfind('('); entry.ends_with(')') && open != std::string::npos &&
                                                 open > 0 && entry[open - 1] != ' ' &&
                                                 !entry.ends_with("operator()"))
    entry.resize(open);
  if (entry.find_first_not_of('*') == std::string::npos || entry.size() > 1024)
    fail("a known site is a function, a file, FILE:LINE or a library, in up to 1,024 bytes");
  return entry;
}

WarmUp parse_warm_up(std::string_view text, const WorkloadPlan& workload) {
  if (text.find_first_of("smhd") != std::string_view::npos) return {.time = parse_run_length(text)};
  const std::int64_t calls = parse_calls(text);
  if (!workload.has_calls()) fail("{} has no calls, so give a time, such as {}s", workload.name, calls);
  return {.calls = calls};
}

WorkloadPlan read_workload(const Value& value, const std::vector<AllocatorPlan>& nameable) {
  value.allow_only(all_keys());
  WorkloadPlan workload{.name = read_name(value.require("name")), .where = value.where()};
  read_pace(value, workload);
  if (const auto budget = value.find("budget")) workload.budget = read_budget(*budget);
  read_kind(value, workload);
  if (const auto schedule = value.find("schedule")) {
    workload.schedule = schedule->choice({"rounds", "free"}) == 0 ? Schedule::rounds : Schedule::free;
  }
  if (const auto params = value.find("params")) workload.params = read_settings(*params);
  if (const auto inputs = value.find("inputs")) {
    for (const Value& item : inputs->items()) workload.input_paths.push_back(item.path());
    if (workload.input_paths.empty()) inputs->reject("the list is empty");
    workload.inputs_where = inputs->where();
  }
  if (const auto arena = value.find("arena")) workload.arena_bytes = arena->positive(parse_size);
  if (const auto every = value.find("reload_every")) read_reload_every(*every, workload);
  if (const auto length = value.find("warm_up"))
    workload.warm_up = length->as([&](std::string_view text) { return parse_warm_up(text, workload); });
  if (const auto ceiling = value.find("ceiling")) workload.ceiling = ceiling->positive(parse_size);
  if (const auto tolerance = value.find("tolerance")) {
    tolerance->allow_only({tolerance_measures.begin(), tolerance_measures.end()});
    for (const Value& entry : tolerance->entries())
      workload.tolerance[entry.key()] = entry.positive(parse_percentage);
  }
  if (const auto list = value.find("allocators")) read_own_allocators(*list, nameable, workload);
  if (const auto allow = value.find("allow")) read_allow(*allow, names_of(nameable), workload);
  if (const auto sites = value.find("sites")) workload.wants_sites = sites->boolean();
  if (const auto list = value.find("known_sites")) read_known_sites(*list, workload);
  if (const auto original = value.find("variant_of")) workload.variant_of = original->text();
  return workload;
}

void resolve(WorkloadPlan& workload, const fs::path& private_folder) {
  if (!workload.input_paths.empty()) resolve_inputs(workload);
  std::visit([&](auto& kind) { kind.resolve(workload, private_folder); }, workload.kind);
  workload.traits = traits_of(workload.kind);
}

void inspect_code(WorkloadPlan& workload) {
  std::visit([&](auto& kind) { kind.inspect(workload); }, workload.kind);
  workload.traits = traits_of(workload.kind);
}

}  // namespace heapsoak
