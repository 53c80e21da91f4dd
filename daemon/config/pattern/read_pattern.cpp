#include "config/pattern/read_pattern.hpp"

#include <algorithm>

#include "config/pattern/read_steps.hpp"

namespace heapsoak {
namespace {

using pattern::Phase;

// A young process's first calls are discarded as warm-up, and there are at least this many of them.
constexpr double calls_of_young_warm_up = 8;

std::vector<std::string> read_threads(const Value& value, pattern::Program& program) {
  std::vector<std::string> names;
  std::uint64_t threads = 0;
  for (const Value& entry : value.entries()) {
    entry.allow_only({"count", "then"});
    const auto count = entry.find("count");
    const auto then = entry.find("then");
    const bool exits = then && then->choice({"sleep", "exit"}) == 1;
    if (exits && count) count->reject("threads that exit have no count, since each turn gets a new one");
    const std::uint64_t more = count ? count->positive(parse_count) : 1;
    if (more > most_pattern_threads - threads)
      entry.reject(fmt::format("the limit is {} a pattern", format_count(most_pattern_threads, "thread")));
    threads += more;
    program.thread_groups.push_back({static_cast<std::uint32_t>(more), exits});
    names.push_back(entry.key());
  }
  return names;
}

Phase read_phase(const Value& value) {
  value.allow_only({"steps", "calls", "once", "times", "scale", "growth"});
  Phase phase;
  if (const auto calls = value.find("calls")) phase.calls = calls->positive(parse_count);
  if (const auto once = value.find("once")) phase.once = once->boolean();
  if (const auto times = value.find("times")) phase.times = times->positive(parse_count);
  if (const auto scale = value.find("scale")) phase.scale = scale->positive(parse_number);
  if (const auto growth = value.find("growth")) {
    phase.growth = growth->positive(parse_number);
    if (phase.times == 1)
      growth->reject(
          "it scales sizes from one time to the next, so the phase needs `times`; or write `scale`");
  }
  return phase;
}

void read_phases(const Value& value, StepReader& steps) {
  const auto lone_steps = value.find("steps");
  const auto phases = value.find("phases");
  if (lone_steps && phases) phases->reject("a pattern has `steps` or `phases`, not both");
  if (lone_steps) return steps.add_phase({.calls = pattern::unbounded}, *lone_steps);
  if (!phases) value.reject("it needs `steps` or `phases`");
  const std::vector<Value> items = phases->items();
  if (items.empty()) phases->reject("the list is empty");
  if (items.size() > pattern::most_phases)
    phases->reject(fmt::format("the limit is {} phases", pattern::most_phases));
  bool any_repeats = false;
  for (const Value& item : items) {
    const Phase phase = read_phase(item);
    steps.add_phase(phase, item.require("steps"));
    any_repeats = any_repeats || !phase.once;
  }
  if (!any_repeats)
    phases->reject(
        "every phase runs once, so later calls have nothing to do; end with one such as `- steps: {idle: 10ms}`");
}

void reject_unused_threads(const Value& threads, const pattern::Program& program) {
  std::uint32_t group = 0;
  for (const Value& entry : threads.entries()) {
    if (std::ranges::find(program.steps, group++, &pattern::Step::thread_group) == program.steps.end())
      entry.reject(fmt::format("no step runs on these threads; give one `thread: {}`", entry.key()));
  }
}

}  // namespace

CompiledPattern read_pattern(const Value& value) {
  value.allow_only({"pools", "threads", "steps", "phases"});
  CompiledPattern plan{.where = value.where()};
  const Value listed = value.require("pools");
  std::vector<PoolDraft> pools;
  for (const Value& entry : listed.entries()) {
    if (pools.size() == pattern::most_pools)
      entry.reject(fmt::format("the limit is {} pools", pattern::most_pools));
    pools.push_back(read_pool(entry, plan.warnings));
  }
  if (pools.empty()) listed.reject("a pattern needs at least one pool");
  const auto threads = value.find("threads");
  StepReader steps(plan, pools, threads ? read_threads(*threads, plan.program) : std::vector<std::string>{});
  read_phases(value, steps);
  steps.settle_timing();
  if (threads) reject_unused_threads(*threads, plan.program);
  for (const PoolDraft& pool : pools) add_pool(pool, plan);
  return plan;
}

void check_limits(const CompiledPattern& plan, std::uint32_t threads, std::uint64_t memory_limit,
                  Duration call_timeout) {
  if (plan.longest_idle_seconds >= to_seconds(call_timeout)) {
    fail(
        "{}: idle: a call would idle for {}, and call_timeout is {}; raise that, or idle in a phase of many short calls",
        plan.longest_idle_where, format_seconds(plan.longest_idle_seconds),
        format_seconds(to_seconds(call_timeout)));
  }
  double needed = 0;
  for (const PoolForecast& pool : plan.pools) needed += pool.resident_bytes * threads;
  if (needed <= static_cast<double>(memory_limit)) return;
  const PoolForecast& largest = *std::ranges::max_element(plan.pools, {}, &PoolForecast::resident_bytes);
  const std::string others =
      plan.pools.size() == 1 ? "" : fmt::format(", and all the pools {}", format_bytes(needed));
  fail(
      "{}: {}: when full{}, this pool needs {}{}, but the memory limit is {}; shrink it, or raise memory_limit",
      largest.where, largest.name, threads > 1 ? fmt::format(" on {} threads", threads) : "",
      format_bytes(largest.resident_bytes * threads), others,
      format_bytes(static_cast<double>(memory_limit)));
}

std::string why_ages_differ(const pattern::Program& program) {
  const Phase& last = program.phases.back();
  const auto is_timed = [](const pattern::Step& step) {
    return step.verb != pattern::Verb::group && step.timed;
  };
  double earlier_calls = 0;
  bool earlier_repeat = false;
  for (const Phase& phase : std::span(program.phases).first(program.phases.size() - 1)) {
    earlier_calls += static_cast<double>(phase.calls) * static_cast<double>(phase.times);
    earlier_repeat = earlier_repeat || !phase.once;
  }
  if (earlier_repeat || earlier_calls > calls_of_young_warm_up || last.growth != 1)
    return "a young process would be in another phase of the pattern";
  if (std::none_of(program.steps.begin() + last.first_step, program.steps.end(), is_timed))
    return "the pattern's lasting calls have no timed step";
  return "";
}

}  // namespace heapsoak
