#include "config/kinds/process.hpp"

#include <algorithm>
#include "base/log.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"
#include "config/command/command_line.hpp"
#include "config/files/container_engine.hpp"
#include "config/files/find_process.hpp"
#include "config/files/find_program.hpp"
#include "config/files/find_services.hpp"
#include "config/files/started_program.hpp"
#include "config/plan.hpp"
#include "config/yaml/value.hpp"

namespace heapsoak {
namespace {

Builds until_it_is_found(const std::string& where) {
  return {.timed = {{.name = "unknown", .where = where}}};
}

ProcessPlan read_selection(const Value& source) {
  const std::vector<std::string> names(selector_names.begin(), selector_names.end());
  std::vector<std::string> keys = names;
  keys.emplace_back("each");
  if (source.is_map()) source.allow_only(keys);
  std::vector<Value> entries = source.is_map() ? source.entries() : std::vector<Value>();
  const bool each = source.is_map() && source.find("each") && source.require("each").boolean();
  std::erase_if(entries, [](const Value& entry) { return entry.key() == "each"; });
  if (each && entries.empty()) return {.selector = Selector::cgroup, .text = "/", .each = true};
  if (entries.size() != 1)
    source.reject(fmt::format("it takes one of {}, as in {{unit: redis.service}}", join(names, ", ")));
  const Value& entry = entries.front();
  const auto selector = static_cast<Selector>(std::ranges::find(names, entry.key()) - names.begin());
  if (each && selector != Selector::cgroup)
    entry.reject("`each` looks below a cgroup, as in {cgroup: /system.slice, each: true}");
  ProcessPlan process =
      entry.as([&](const std::string& written) { return parse_process(selector, written); });
  if (selector == Selector::pidfile) process.text = entry.path();
  process.each = each;
  return process;
}

}  // namespace

void give_load(ProcessPlan& process, std::vector<std::string> words, const fs::path& folder,
               const std::string& where) {
  const auto has = [&](std::string_view part) { return join(words, " ").find(part) != std::string::npos; };
  if (words.empty() || words.front().empty()) fail("{}: the load names no program", where);
  if (has({"\0", 1})) fail("{}: a NUL cannot be passed to a program", where);
  if (process.each) fail("{}: a load is for one service, and not for each of a host's", where);
  if (has("{port") || has("{dir}"))
    fail("{}: heapsoak did not start this process, and has no port or folder to fill in; write them out",
         where);
  process.loaded.loads = {{.words = std::move(words), .where = where}};
  process.loaded.directory = folder;
}

ProcessPlan parse_process(Selector selector, std::string_view text) {
  constexpr std::uint64_t highest_pid = 1 << 22;
  if (text.empty() || text.find('\0') != std::string_view::npos) fail("it is empty, or holds a NUL");
  ProcessPlan process{.selector = selector, .text = std::string(text)};
  if (selector == Selector::pid) {
    const bool is_number = text.size() < 10 && text.find_first_not_of("0123456789") == std::string_view::npos;
    if (!is_number || parse_count(text) == 0 || parse_count(text) > highest_pid)
      fail("'{}' is no process id", text);
    process.text = std::to_string(parse_count(text));
  }
  const std::string suffix = fs::path(text).extension();
  if (selector == Selector::unit && suffix != ".service" && suffix != ".scope" && suffix != ".slice")
    process.text += ".service";
  if (selector == Selector::match) check_pattern(process.text);
  return process;
}

KindKeys ProcessPlan::keys() {
  return {"process", {"process"}, {"load"}, "only a command or a process takes this"};
}

ProcessPlan ProcessPlan::read(const Value& item, const Value& source, WorkloadPlan& workload) {
  item.reject_keys({"params", "inputs", "arena", "threads", "rate", "schedule", "variant_of"},
                   "a process is only watched, and does not take this");
  for (const auto& [measure, limit] : workload.budget) {
    if (measure != "peak_resident")
      item.require("budget").require(measure).reject(
          "a process has no calls; its only budget is peak_resident");
  }
  workload.schedule = Schedule::free;
  workload.builds = until_it_is_found(source.where());
  ProcessPlan process = read_selection(source);
  if (const auto load = item.find("load"))
    give_load(process, read_command_line(*load), item.folder(), load->where());
  return process;
}

WorkloadPlan workload_of(const ProcessPlan& process, const std::string& name) {
  return {.name = name,
          .where = "watch",
          .source_where = "watch",
          .kind = process,
          .builds = until_it_is_found("watch"),
          .schedule = Schedule::free};
}

void ProcessPlan::resolve(WorkloadPlan& workload, const fs::path&) {
  for (NamedLoad& load : loaded.loads) load.program = find_program(load.words.front(), loaded, load.where);
  // Without any engine, there would be nothing to wait for.
  if (selector == Selector::container) ContainerEngine::find();
  const std::vector<ProcessStat> found = each ? std::vector<ProcessStat>() : find_processes(*this);
  if (found.empty()) return;
  start_ticks = found.front().start_ticks;
  const pid_t largest = largest_of_family(found, service.empty());
  program = started_program_of(largest);
  AllocatorPlan& allocator = workload.builds->timed.front();
  allocator = allocator_of_process(largest);
  allocator.where = workload.source_where;
}

// A daemon waits for it.
void ProcessPlan::check_limits(const WorkloadPlan& workload, const Plan& plan) const {
  if (each && plan.shard) fail("{}: a host's services cannot be split into shards", workload.source_where);
  if (selector == Selector::container && start_ticks == 0) {
    try {
      ContainerEngine::find().running(text);
    } catch (const Error& error) {
      if (!plan.serving) fail("{}: {}", workload.source_where, error.what());
      log::warn(fmt::format("{} waits for its engine: {}", printable(workload.name), error.what()));
    }
  }
  if (each && plan.serving && folder_of_cgroup(text).empty())
    log::warn(fmt::format("{} waits for the cgroup {}, which does not exist.", printable(workload.name),
                          printable(text)));
  if (plan.serving || (each ? !folder_of_cgroup(text).empty() : !find_processes(*this).empty())) return;
  if (each) fail("{}: there is no cgroup {}", workload.source_where, printable(text));
  fail("{}: no process is running for {}", workload.source_where, describe());
}

WorkloadTraits ProcessPlan::traits() const {
  return {.age_unit = AgeUnit::milliseconds,
          .may_be_rerun = false,
          .has_load = !loaded.loads.empty(),
          .is_only_watched = true,
          .is_followed = selector != Selector::pid,
          .is_read_from_outside = true,
          .time_to_stop = loaded.loads.empty() ? Duration{} : load_stop_rule.timeout,
          .found_by = found_by,
          .ages_differ_because = "a process has no calls to repeat"};
}

void ProcessPlan::mask(std::vector<std::string>* secrets) {
  text = mask_secrets(text, secrets);
  loaded.mask(secrets);
}

std::string ProcessPlan::describe() const {
  constexpr std::array<std::string_view, 6> nouns{"id", "pid file", "unit", "cgroup", "pattern", "container"};
  return fmt::format("the {} {}", nouns.at(static_cast<std::size_t>(selector)),
                     printable(mask_secrets(text)));
}

}  // namespace heapsoak
