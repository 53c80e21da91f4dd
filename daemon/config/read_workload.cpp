#include "config/read_workload.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "config/builtins.hpp"
#include "config/module_symbols.hpp"
#include "config/pattern/read_pattern.hpp"
#include "config/read_allocator.hpp"
#include "config/read_command.hpp"
#include "config/read_trace.hpp"
#include "config/read_wasm.hpp"

namespace heapsoak {
namespace {

void read_pattern_source(const Value& value, const Value& source, WorkloadPlan& workload) {
  for (const char* key : {"params", "inputs", "arena"}) {
    if (const auto found = value.find(key)) found->reject("only a module takes this, and a pattern does not");
  }
  workload.pattern = std::make_shared<PatternPlan>(read_pattern(source));
  workload.ages_differ_because = why_ages_differ(workload.pattern->program);
  // Waiting for a turn would add to the idle time.
  if (workload.pattern->longest_idle_seconds > 0) workload.schedule = Schedule::free;
}

void read_command_source(const Value& value, WorkloadPlan& workload) {
  for (const char* key : {"params", "inputs", "arena", "threads", "rate"}) {
    if (const auto found = value.find(key)) found->reject("a command has no calls, and does not take this");
  }
  if (const auto schedule = value.find("schedule"); schedule && schedule->text() == "rounds")
    schedule->reject("a command has no calls, and always runs free");
  if (const auto budget = value.find("budget")) {
    budget->allow_only(names_of(budget_measures));
    for (const Value& entry : budget->entries()) {
      if (entry.key() != "peak_resident")
        entry.reject("a command has no calls; its only budget is peak_resident");
    }
  }
  set_command(workload, read_command(value));
}

void read_source(const Value& value, WorkloadPlan& workload) {
  std::optional<Value> source;
  for (const char* kind : {"builtin", "module", "pattern", "command", "trace", "wasm"}) {
    const auto found = value.find(kind);
    if (found && source)
      found->reject(fmt::format("a workload has `{}` or `{}`, not both", source->key(), kind));
    if (found) source = found;
  }
  if (!source)
    value.reject(fmt::format("'{}' needs `builtin`, `module`, `pattern`, `command`, `trace` or `wasm`",
                             workload.name));
  if (source->key() == "builtin") workload.builtin = builtins.at(source->choice(names_of(builtins))).name;
  if (source->key() == "module") workload.module = source->path();
  if (source->key() == "pattern") read_pattern_source(value, *source, workload);
  if (source->key() == "command") read_command_source(value, workload);
  if (source->key() == "wasm") read_wasm(value, *source, workload);
  if (source->key() == "trace") read_trace(value, *source, workload);
  if (const auto pace = value.find("pace"); pace && !workload.trace)
    pace->reject("only a trace takes this; `rate` paces any other calls");
  for (const char* key : {"load", "env", "ready", "stop"}) {
    if (const auto found = value.find(key); found && !workload.command)
      found->reject("only a command takes this");
  }
  workload.module_where = source->where();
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

std::set<FindingKind> read_kinds(const Value& value) {
  std::set<FindingKind> kinds;
  for (const Value& item : value.items()) {
    kinds.insert(static_cast<FindingKind>(item.choice({finding_names.begin(), finding_names.end()})));
  }
  return kinds;
}

void read_allow(const Value& value, const std::vector<std::string>& allocators, WorkloadPlan& workload) {
  if (!value.is_map()) {
    workload.allow[""] = read_kinds(value);
    return;
  }
  value.allow_only(workload.wasm ? names_of(workload.wasm->builds) : allocators);
  for (const Value& entry : value.entries()) workload.allow[entry.key()] = read_kinds(entry);
}

void read_pace(const Value& value, WorkloadPlan& workload) {
  if (const auto threads = value.find("threads")) {
    const std::uint64_t count = threads->positive(parse_count);
    if (count > most_threads) threads->reject(fmt::format("the limit is {}", format_count(most_threads)));
    if (count > 1 && workload.pattern && !workload.pattern->program.thread_groups.empty())
      threads->reject("a pattern that has `threads` of its own runs as one copy");
    workload.threads = static_cast<std::uint32_t>(count);
  }
  if (const auto rate = value.find("rate")) {
    workload.rate = rate->positive(parse_number);
    if (*workload.rate < 1e-5 || *workload.rate > 1e9)
      rate->reject("must be between 1e-5 and 1e9 calls a second");
    workload.schedule = Schedule::free;
  }
  if (const auto schedule = value.find("schedule")) {
    workload.schedule = schedule->choice({"rounds", "free"}) == 0 ? Schedule::rounds : Schedule::free;
  }
}

void read_reload_every(const Value& value, WorkloadPlan& workload) {
  if (workload.module.empty() && workload.builtin.empty())
    value.reject("only a module or a built-in can be reloaded");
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

WorkloadPlan read_workload(const Value& value, const std::vector<std::string>& allocators) {
  value.allow_only({"name",  "builtin", "module",       "pattern",    "command", "trace",
                    "wasm",  "params",  "inputs",       "threads",    "rate",    "schedule",
                    "arena", "budget",  "allow",        "variant_of", "load",    "env",
                    "ready", "sites",   "reload_every", "tolerance",  "pace",    "stop"});
  WorkloadPlan workload{.name = read_name(value.require("name")), .where = value.where()};
  read_source(value, workload);
  read_pace(value, workload);
  if (const auto params = value.find("params")) workload.params = read_settings(*params);
  if (const auto inputs = value.find("inputs")) {
    for (const Value& item : inputs->items()) workload.input_paths.push_back(item.path());
    if (workload.input_paths.empty()) inputs->reject("the list is empty");
    workload.inputs_where = inputs->where();
  }
  if (const auto arena = value.find("arena")) workload.arena_bytes = arena->positive(parse_size);
  if (const auto every = value.find("reload_every")) read_reload_every(*every, workload);
  if (const auto budget = value.find("budget")) workload.budget = read_budget(*budget);
  if (const auto tolerance = value.find("tolerance")) {
    tolerance->allow_only({tolerance_measures.begin(), tolerance_measures.end()});
    for (const Value& entry : tolerance->entries())
      workload.tolerance[entry.key()] = entry.positive(parse_percentage);
  }
  if (const auto allow = value.find("allow")) read_allow(*allow, allocators, workload);
  if (const auto sites = value.find("sites")) workload.wants_sites = sites->boolean();
  if (const auto original = value.find("variant_of")) workload.variant_of = original->text();
  return workload;
}

void resolve(WorkloadPlan& workload, const fs::path& private_folder) {
  if (workload.pattern) return;
  if (workload.trace) return resolve_trace(workload);
  if (workload.command) return resolve(*workload.command, workload.module_where);
  if (!workload.input_paths.empty()) resolve_inputs(workload);
  if (workload.wasm) return resolve_wasm(workload);
  if (!workload.builtin.empty()) workload.module = builtin_module(private_folder, workload.builtin);
}

void inspect_module(WorkloadPlan& workload) {
  if (workload.module.empty()) return;
  require_file(workload.module, workload.module_where);
  try {
    workload.uncountable_because = why_uncountable(workload.module);
  } catch (const Error& error) {
    fail("{}: {}", workload.module_where, error.what());
  }
}

}  // namespace heapsoak
