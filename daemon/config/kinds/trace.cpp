#include "config/kinds/trace.hpp"

#include <fcntl.h>

#include <cmath>

#include "config/read_allocator.hpp"

namespace heapsoak {
namespace {

constexpr std::uint64_t fewest_requests_a_call = 1024;
// So that even a short trace has its leftovers released in parts.
constexpr std::uint64_t fewest_calls_a_lap = 16;
constexpr double longest_paced_call_seconds = 0.01;

std::optional<double> parse_pace(std::string_view text) {
  if (text == "flat") return std::nullopt;
  if (text == "recorded") return 1;
  if (!text.ends_with('x')) fail("'{}' is none of flat, recorded, or a multiple of that such as 10x", text);
  const double speed = parse_number(text.substr(0, text.size() - 1));
  if (speed < 0.001 || speed > 1e6) fail("'{}' is not between 0.001x and 1e6x", text);
  return speed;
}

}  // namespace

KindKeys TracePlan::keys() {
  return {"trace", {"trace"}, {"pace"}, "only a trace takes this; `rate` paces any other calls"};
}

TracePlan TracePlan::read(const Value& item, const Value& source, WorkloadPlan& workload) {
  item.reject_keys({"params", "inputs", "arena", "threads"},
                   "a trace replays what was recorded, and does not take this");
  // Every stack would be the replayer's.
  workload.wants_sites = false;
  const auto pace = item.find("pace");
  TracePlan trace{.path = source.path(), .speed = pace ? pace->as(parse_pace) : std::nullopt};
  if (trace.speed && item.find("rate")) pace->reject("a trace has a `pace` or a `rate`, not both");
  if (trace.speed) workload.schedule = Schedule::free;
  return trace;
}

WorkloadTraits TracePlan::traits() const {
  // Until it is resolved, the length of a lap is not known.
  return {.calls_per_lap = std::max<std::int64_t>(1, static_cast<std::int64_t>(calls_per_lap)),
          .ages_differ_because = "a young process would be at another place in the trace"};
}

void TracePlan::resolve(WorkloadPlan& workload, const fs::path&) {
  const std::string where = workload.source_where + ": trace";
  const std::string name = fmt::format("{}: {}", where, path.string());
  require_file(path, where);
  file = std::make_shared<Descriptor>(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!*file) fail_errno("{}: cannot read", name);
  summary = trace::summarise(file->get(), name);
  const trace::Totals& totals = summary.totals;
  if (totals.requests == 0)
    fail("{} {}", name,
         summary.ending == trace::Ending::none ? "was cut short before its first allocation"
                                               : "holds no allocation");
  calls_per_lap = std::bit_floor(
      std::max(totals.requests / fewest_requests_a_call, std::min(totals.requests, fewest_calls_a_lap)));
  if (!speed) return;
  if (!totals.seconds()) fail("{} has no times, and so no pace; remove `pace`, or set a `rate`", name);
  const double seconds = *totals.seconds() / *speed;
  calls_per_lap =
      std::max(calls_per_lap,
               std::bit_ceil(static_cast<std::uint64_t>(std::ceil(seconds / longest_paced_call_seconds))));
  workload.rate = static_cast<double>(calls_per_lap) / seconds;
}

void TracePlan::check_limits(const WorkloadPlan& workload, const Plan& plan) const {
  const std::uint64_t peak = summary.totals.peak_live_bytes;
  if (peak <= plan.memory_limit) return;
  fail(
      "{}: trace: it has {} live at its peak, all of which a replay touches, but the memory limit is {}; raise memory_limit",
      workload.source_where, format_bytes(static_cast<double>(peak)),
      format_bytes(static_cast<double>(plan.memory_limit)));
}

}  // namespace heapsoak
