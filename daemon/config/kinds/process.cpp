#include "config/kinds/process.hpp"

#include <algorithm>
#include "base/secrets.hpp"
#include "base/text.hpp"
#include "config/files/find_process.hpp"
#include "config/files/started_program.hpp"
#include "config/plan.hpp"
#include "config/yaml/value.hpp"

namespace heapsoak {
namespace {

Builds until_it_is_found(const std::string& where) {
  return {.timed = {{.name = "unknown", .where = where}}};
}

}  // namespace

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

KindKeys ProcessPlan::keys() { return {"process", {"process"}, {}, ""}; }

ProcessPlan ProcessPlan::read(const Value& item, const Value& source, WorkloadPlan& workload) {
  item.reject_keys({"params", "inputs", "arena", "threads", "rate", "schedule", "variant_of"},
                   "a process is only watched, and does not take this");
  for (const auto& [measure, limit] : workload.budget) {
    if (measure != "peak_resident")
      item.require("budget").require(measure).reject(
          "a process has no calls; its only budget is peak_resident");
  }
  const std::vector<std::string> names(selector_names.begin(), selector_names.end());
  if (source.is_map()) source.allow_only(names);
  if (!source.is_map() || source.entries().size() != 1)
    source.reject(fmt::format("it takes one of {}, as in {{unit: redis.service}}", join(names, ", ")));
  const Value entry = source.entries().front();
  const auto selector = static_cast<Selector>(std::ranges::find(names, entry.key()) - names.begin());
  workload.schedule = Schedule::free;
  workload.builds = until_it_is_found(source.where());
  ProcessPlan process =
      entry.as([&](const std::string& written) { return parse_process(selector, written); });
  if (selector == Selector::pidfile) process.text = entry.path();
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
  const std::vector<ProcessStat> found = find_processes(*this);
  if (found.empty()) return;
  start_ticks = found.front().start_ticks;
  const pid_t largest = largest_of_family(found);
  program = started_program_of(largest);
  AllocatorPlan& allocator = workload.builds->timed.front();
  allocator = allocator_of_process(largest);
  allocator.where = workload.source_where;
}

// A daemon waits for it.
void ProcessPlan::check_limits(const WorkloadPlan& workload, const Plan& plan) const {
  if (!plan.serving && find_processes(*this).empty())
    fail("{}: no process is running for {}", workload.source_where, describe());
}

WorkloadTraits ProcessPlan::traits() const {
  return {.age_unit = AgeUnit::milliseconds,
          .may_be_rerun = false,
          .is_only_watched = true,
          .is_followed = selector != Selector::pid,
          .is_read_from_outside = true,
          .ages_differ_because = "a process has no calls to repeat"};
}

void ProcessPlan::mask(std::vector<std::string>* secrets) { text = mask_secrets(text, secrets); }

std::string ProcessPlan::describe() const {
  constexpr std::array<std::string_view, 5> nouns{"id", "pid file", "unit", "cgroup", "pattern"};
  return fmt::format("the {} {}", nouns.at(static_cast<std::size_t>(selector)),
                     printable(mask_secrets(text)));
}

}  // namespace heapsoak
