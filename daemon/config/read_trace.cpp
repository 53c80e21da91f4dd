#include "config/read_trace.hpp"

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

void read_trace(const Value& value, const Value& source, WorkloadPlan& workload) {
  for (const char* key : {"params", "inputs", "arena", "threads"}) {
    if (const auto found = value.find(key))
      found->reject("a trace replays what was recorded, and does not take this");
  }
  workload.trace = {.path = source.path()};
  workload.ages_differ_because = "a young process would be at another place in the trace";
  // Every stack would be the replayer's.
  workload.wants_sites = false;
  const auto pace = value.find("pace");
  if (pace) workload.trace->speed = pace->as(parse_pace);
  if (!workload.trace->speed) return;
  if (value.find("rate")) pace->reject("a trace has a `pace` or a `rate`, not both");
  workload.schedule = Schedule::free;
}

void resolve_trace(WorkloadPlan& workload) {
  TracePlan& trace = *workload.trace;
  const std::string where = workload.module_where + ": trace";
  const std::string name = fmt::format("{}: {}", where, trace.path.string());
  require_file(trace.path, where);
  trace.file = std::make_shared<Descriptor>(::open(trace.path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!*trace.file) fail_errno("{}: cannot read", name);
  trace.summary = trace::summarise(trace.file->get(), name);
  const trace::Totals& totals = trace.summary.totals;
  if (totals.requests == 0)
    fail("{} {}", name,
         trace.summary.ending == trace::Ending::none ? "was cut short before its first allocation"
                                                     : "holds no allocation");
  trace.calls_per_lap = std::bit_floor(
      std::max(totals.requests / fewest_requests_a_call, std::min(totals.requests, fewest_calls_a_lap)));
  if (!trace.speed) return;
  if (!totals.seconds()) fail("{} has no times, and so no pace; remove `pace`, or set a `rate`", name);
  const double seconds = *totals.seconds() / *trace.speed;
  trace.calls_per_lap =
      std::max(trace.calls_per_lap,
               std::bit_ceil(static_cast<std::uint64_t>(std::ceil(seconds / longest_paced_call_seconds))));
  workload.rate = static_cast<double>(trace.calls_per_lap) / seconds;
}

void check_trace_fits(const WorkloadPlan& workload, std::uint64_t memory_limit) {
  const std::uint64_t peak = workload.trace->summary.totals.peak_live_bytes;
  if (peak <= memory_limit) return;
  fail(
      "{}: trace: it has {} live at its peak, all of which a replay touches, but the memory limit is {}; raise memory_limit",
      workload.module_where, format_bytes(static_cast<double>(peak)),
      format_bytes(static_cast<double>(memory_limit)));
}

}  // namespace heapsoak
