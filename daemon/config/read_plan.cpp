#include "config/read_plan.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "base/text.hpp"
#include "config/files/find_allocator.hpp"
#include "config/phases.hpp"
#include "config/read_allocator.hpp"
#include "config/read_workload.hpp"
#include "tabular/decode.hpp"

namespace heapsoak {
namespace {

void check_top_level_keys(const Value& root) {
  for (const Value& entry : root.entries()) {
    // Such keys hold anchors, as in Compose and GitLab files.
    if (entry.key().starts_with("x-") || entry.key().starts_with('.')) continue;
    entry.reject_as_unknown_key({"duration", "calls", "seed", "jobs", "memory_limit", "call_timeout", "trend",
                                 "listen", "allocators", "workloads"});
  }
}

void read_run_settings(const Value& root, Plan& plan) {
  if (const auto value = root.find("duration")) plan.duration = value->as(parse_run_length);
  if (const auto value = root.find("calls")) plan.calls = value->as(parse_calls);
  if (const auto value = root.find("seed")) plan.seed = value->as(parse_count);
  if (const auto value = root.find("jobs"))
    plan.jobs = std::min<std::uint64_t>(value->positive(parse_count), 1 << 16);
  if (const auto value = root.find("memory_limit")) plan.memory_limit = value->as(parse_memory_limit);
  if (const auto value = root.find("call_timeout")) plan.call_timeout = value->as(parse_run_length);
  if (const auto value = root.find("listen")) plan.listen = value->as(parse_listen);
  if (const auto trend = root.find("trend")) {
    trend->allow_only({"min_growth", "window"});
    if (const auto value = trend->find("min_growth")) plan.min_growth = value->positive(parse_percentage);
    if (const auto value = trend->find("window")) plan.window = value->as(parse_run_length);
  }
}

template <typename Read>
auto read_named_list(const Value& list, Read read) {
  std::vector<decltype(read(list))> plans;
  const std::vector<Value> items = list.items();
  if (items.empty()) list.reject("the list is empty");
  if (items.size() > most_cells) list.reject(fmt::format("the limit is {} items", format_count(most_cells)));
  std::map<std::string, std::string> places;
  for (const Value& item : items) {
    plans.push_back(read(item));
    const auto [first, is_new] = places.emplace(plans.back().name, item.where());
    if (!is_new)
      item.reject(fmt::format("the name '{}' is repeated; it is also at {}", first->first, first->second));
  }
  return plans;
}

// The config's allocators, then the known ones that --allocators may add.
std::vector<AllocatorPlan> nameable_allocators(const Plan& plan) {
  std::vector<AllocatorPlan> all = plan.allocators;
  for (const KnownAllocator* known : known_allocators) {
    if (std::ranges::find(all, known->name, &AllocatorPlan::name) != all.end()) continue;
    all.push_back(
        {.name = std::string(known->name), .where = "--allocators", .base = std::string(known->name)});
  }
  return all;
}

// Reports and metrics know an allocator by its name.
void refuse_clashing_allocators(const Plan& plan) {
  std::map<std::string, AllocatorPlan> first;
  for (const AllocatorPlan& each : nameable_allocators(plan)) first.emplace(each.name, each);
  for (const WorkloadPlan& workload : plan.workloads) {
    for (const AllocatorPlan& own : workload.allocators) {
      const AllocatorPlan& other = first.emplace(own.name, own).first->second;
      if (std::tie(own.base, own.library, own.env) != std::tie(other.base, other.library, other.env))
        fail(
            "{}: allocators: '{}' is already the name of an allocator with other settings; give this one another",
            own.where, own.name);
    }
  }
}

std::set<std::string> chosen_names(const std::vector<std::string>& names, const std::string& list,
                                   const char* flag) {
  const auto exists = [&](std::string_view name) { return std::ranges::find(names, name) != names.end(); };
  std::set<std::string> wanted;
  // A name may itself hold a comma.
  for (const std::string& word : exists(list) ? std::vector{list} : split(list, ',')) {
    const std::string name(exists(word) ? word : trim(word));
    if (!exists(name)) fail("{}: unknown name '{}'; {}", flag, name, suggest(name, names));
    wanted.insert(name);
  }
  return wanted;
}

template <typename Item>
void keep_only(std::vector<Item>& items, const std::set<std::string>& names) {
  std::erase_if(items, [&](const Item& item) { return !names.contains(item.name); });
}

// The list names allocators and Wasm builds alike. A workload that has none of them is left out.
void select_allocators(const std::string& list, Plan& plan) {
  plan.allocators = nameable_allocators(plan);
  std::vector<std::string> names;
  for (const AllocatorPlan* allocator : plan.distinct_allocators()) names.push_back(allocator->name);
  for (const WorkloadPlan& workload : plan.workloads) {
    std::ranges::copy_if(names_of(workload.allocators), std::back_inserter(names),
                         [&](const std::string& name) { return std::ranges::count(names, name) == 0; });
  }
  const std::set<std::string> wanted = chosen_names(names, list, "--allocators");
  keep_only(plan.allocators, wanted);
  std::vector<std::string> left_out;
  std::erase_if(plan.workloads, [&](WorkloadPlan& workload) {
    const bool has_own_list = !workload.allocators.empty();
    keep_only(workload.allocators, wanted);
    if (workload.builds && !workload.traits.is_only_watched) keep_only(workload.builds->timed, wanted);
    if (!(has_own_list ? workload.allocators : plan.allocators_of(workload)).empty()) return false;
    left_out.push_back(workload.name);
    return true;
  });
  if (plan.workloads.empty()) fail("--allocators: no workload runs under '{}'", list);
  for (const std::string& name : left_out)
    log::warn(fmt::format("--allocators leaves out the workload {}.", printable(name)));
}

void put_first(const std::string& name, std::vector<AllocatorPlan> nameable, Plan& plan) {
  for (const WorkloadPlan& workload : plan.workloads)
    std::ranges::copy(workload.allocators, std::back_inserter(nameable));
  const auto named = std::ranges::find(nameable, name, &AllocatorPlan::name);
  if (named == nameable.end())
    fail("--from: unknown allocator '{}'; {}", name, suggest(name, names_of(nameable)));
  const auto lead = [&](std::vector<AllocatorPlan>& list) {
    std::erase_if(list, [&](const AllocatorPlan& each) { return each.name == name; });
    list.insert(list.begin(), *named);
  };
  lead(plan.allocators);
  for (WorkloadPlan& workload : plan.workloads) {
    if (!workload.allocators.empty()) lead(workload.allocators);
  }
}

// Once one workload has a list of its own, all have, and the plan's is of them all.
void give_each_its_allocators(Plan& plan) {
  if (std::ranges::all_of(plan.workloads, [](const WorkloadPlan& each) { return each.allocators.empty(); }))
    return;
  for (WorkloadPlan& workload : plan.workloads) {
    if (!workload.builds && workload.allocators.empty()) workload.allocators = plan.allocators;
  }
  plan.gather_allocators();
}

void take_shard(Shard shard, Plan& plan) {
  shard.workloads = names_of(plan.workloads);
  shard.terms = {{"allocators", join(names_of(plan.allocators), ",")}, {"length", describe_length(plan)}};
  std::set<std::string> own;
  for (std::size_t place = shard.index; place < shard.workloads.size(); place += shard.count)
    own.insert(shard.workloads[place]);
  keep_only(plan.workloads, own);
  plan.shard = std::move(shard);
}

void apply(const Overrides& overrides, Plan& plan) {
  if (overrides.duration || overrides.calls) {
    plan.duration = overrides.duration;
    plan.calls = overrides.calls;
  }
  if (overrides.serving) {
    plan.serving = true;
    plan.duration.reset();
    plan.calls.reset();
  }
  if (overrides.memory_limit) plan.memory_limit = *overrides.memory_limit;
  if (overrides.workloads) keep_workloads(*overrides.workloads, plan);
  const std::vector<AllocatorPlan> nameable = nameable_allocators(plan);
  if (overrides.allocators) {
    select_allocators(*overrides.allocators, plan);
  } else if (plan.allocators.empty()) {
    plan.allocators = nameable;
    std::erase_if(plan.allocators,
                  [](const AllocatorPlan& each) { return !locate(*find_known_allocator(each.base)); });
  }
  if (overrides.first_allocator) put_first(*overrides.first_allocator, nameable, plan);
  plan.is_selection = overrides.workloads || overrides.allocators;
  give_each_its_allocators(plan);
  if (overrides.shard) take_shard(*overrides.shard, plan);
}

void drop_unused_allocators(Plan& plan) {
  plan.gather_allocators();
  if (std::ranges::all_of(plan.workloads, [](const WorkloadPlan& each) { return each.builds.has_value(); }))
    plan.allocators.clear();
}

// No other can take its place, but the settings that the plan has for its kind still apply.
void settle_built_in_allocator(WorkloadPlan& workload, const Plan& plan) {
  if (!workload.builds || workload.has_own_builds() || workload.traits.is_only_watched) return;
  AllocatorPlan& own = workload.builds->timed.front();
  const std::vector<AllocatorPlan> listed =
      workload.allocators.empty() ? plan.allocators : workload.allocators;
  workload.allocators.clear();
  if (workload.traits.is_read_from_outside)
    return log::info(
        fmt::format("Nothing can be preloaded into {}, so it runs under its own allocator alone.",
                    printable(workload.name)));
  const auto alike = std::ranges::find(listed, own.base, &AllocatorPlan::base);
  if (alike != listed.end()) own.env = alike->env;
  log::info(
      fmt::format("{} has {} built in, and runs under that alone.", printable(workload.name), own.name));
}

// Four fifths of the memory, shared by the processes that are alive together.
std::uint64_t default_memory_limit(const Plan& plan, const Machine& machine) {
  const std::size_t processes = most_processes_at_once(plan, machine.cores);
  return std::max(mib, machine.memory_bytes / 5 * 4 / std::max<std::size_t>(processes, 1) / mib * mib);
}

}  // namespace

Plan parse_config(const std::string& text, const fs::path& file) {
  const yaml::NodePtr tree = yaml::parse(text, file.string());
  const Value root(tree, file, "", tree->line);
  check_top_level_keys(root);
  Plan plan{.config_file = file, .config_text = decode_text(text), .jobs = 0};
  read_run_settings(root, plan);
  if (const auto list = root.find("allocators")) plan.allocators = read_named_list(*list, read_allocator);
  const std::vector<AllocatorPlan> allocators = nameable_allocators(plan);
  const Value list = root.require("workloads");
  plan.workloads = read_named_list(list, [&](const Value& item) { return read_workload(item, allocators); });
  refuse_clashing_allocators(plan);
  const std::vector<std::string> workloads = names_of(plan.workloads);
  for (const Value& item : list.items()) {
    const auto original = item.find("variant_of");
    if (!original) continue;
    const WorkloadPlan& workload = plan.workloads[item.require("name").choice(workloads)];
    const WorkloadPlan& named = plan.workloads[original->choice(workloads)];
    if (&named == &workload) original->reject("a workload cannot be a variant of itself");
    if (named.makes_laps() || workload.makes_laps())
      original->reject("a trace's calls are slices of it, whose times compare with no other workload's");
  }
  return plan;
}

Plan read_config(const fs::path& file) { return parse_config(read_file(file, yaml::most_bytes), file); }

Plan complete_plan(Plan plan, const Overrides& overrides, const Machine& machine,
                   const fs::path& private_folder) {
  apply(overrides, plan);
  drop_unused_allocators(plan);
  if (const std::size_t cells = plan.cell_count(); cells > most_cells) {
    fail("{}: the config has {}, and the limit is {}", plan.config_file.string(), format_count(cells, "cell"),
         format_count(most_cells));
  }
  for (AllocatorPlan& allocator : plan.allocators) resolve(allocator);
  for (WorkloadPlan& workload : plan.workloads) {
    for (AllocatorPlan& allocator : workload.allocators) resolve(allocator);
    resolve(workload, private_folder);
    if (!overrides.leaves_modules_unread) inspect_code(workload);
    settle_built_in_allocator(workload, plan);
  }
  drop_unused_allocators(plan);
  if (plan.jobs == 0) plan.jobs = std::max(2U, machine.cores) - 1;
  if (plan.memory_limit == 0) plan.memory_limit = default_memory_limit(plan, machine);
  for (const WorkloadPlan& workload : plan.workloads)
    std::visit([&](const auto& kind) { kind.check_limits(workload, plan); }, workload.kind);
  return plan;
}

void keep_workloads(const std::string& names, Plan& plan) {
  keep_only(plan.workloads, chosen_names(names_of(plan.workloads), names, "--workloads"));
}

void leave_out_watched(Plan& plan, std::vector<std::string>& warnings) {
  const auto is_watched = [](const WorkloadPlan& each) { return each.traits.is_only_watched; };
  if (!plan.workloads.empty() && std::ranges::all_of(plan.workloads, is_watched))
    fail("{}: '{}' is a process that is only watched; give a copy of it as a `command`",
         plan.workloads.front().where, plan.workloads.front().name);
  for (const WorkloadPlan& workload : plan.workloads) {
    if (is_watched(workload))
      warnings.push_back(fmt::format("{} is only watched, and is left out.", workload.name));
  }
  std::erase_if(plan.workloads, is_watched);
}

void check_for_soak(const Plan& plan) {
  for (const WorkloadPlan& workload : plan.workloads) {
    if (plan.calls && !workload.has_calls()) {
      fail("{}: '{}' is a {}, and has no calls to count; use a duration in place of `calls` or --calls",
           workload.where, workload.name, keys_of(workload.kind).name);
    }
    if (plan.serving && plan.allocators_of(workload).size() > 1 && workload.traits.must_run_alone) {
      fail(
          "{}: `serve` runs '{}' under every allocator at once, and its load or readiness check could not tell the copies apart; "
          "pass {{port}} to the program and {{port.NAME}} to each service, or choose one allocator",
          workload.where, workload.name);
    }
  }
}

}  // namespace heapsoak
