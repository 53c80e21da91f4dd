#include "watcher/load.hpp"

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "watcher/invocations.hpp"

namespace heapsoak {

void LoadRecord::started(Duration now) {
  if (starts_++ == 0) first_start_ = now;
  running_since_ = now;
}

void LoadRecord::ended(Duration now, const std::string& failure, const std::string& output) {
  using namespace std::chrono_literals;
  const Duration start = std::exchange(running_since_, std::nullopt).value_or(now);
  if (failure.empty()) {
    failures_in_a_row_ = 0;
    ++successes_;
    time_in_successes_ += now - start;
    // So that a load that does nothing cannot take a core.
    next_start_ = start + 5ms;
    return;
  }
  const Duration wait = std::min<Duration>(25ms * (1 << std::min(failures_in_a_row_, 8)), 5s);
  longest_failure_ = std::max(failures_in_a_row_ > 0 ? longest_failure_ : Duration{}, now - start);
  ++failures_;
  ++failures_in_a_row_;
  next_start_ = now + wait;
  lost_ += next_start_ - start;
  last_failure_ = failure;
  last_output_ = output;
}

void LoadRecord::describe(Duration now, ProgramState& state, const std::string& title) const {
  state.load_starts = starts_;
  state.load_failures = failures_;
  state.load_output = last_output_;
  const bool has_recovered =
      running_since_ && now - *running_since_ > 3 * longest_failure_ + std::chrono::seconds(1);
  const bool fails_now = failures_in_a_row_ >= 3 && !has_recovered;
  const bool mostly_failed = failures_ >= 2 && 2 * lost_ > now - first_start_;
  state.load_fault = fails_now || mostly_failed
                         ? fmt::format("{} failed in {} of {}; the last time, it {}.", title,
                                       format_count(failures_), format_count(starts_, "start"), last_failure_)
                         : "";
}

Load::Load(const CommandPlan& command, std::int64_t most_runs)
    : most_runs_(most_runs), output_(command.secrets()) {
  for (const NamedLoad& load : command.loads)
    turns_.push_back({load.name, plain_invocation(command, load.program, load.words)});
}

bool Load::is_done() const {
  return most_runs_ > 0 &&
         std::ranges::all_of(turns_, [&](const Turn& each) { return each.record.successes() >= most_runs_; });
}

Duration Load::time_in_successes() const {
  Duration sum{};
  for (const Turn& each : turns_) sum += each.record.time_in_successes();
  return sum;
}

void Load::end_turn(const std::string& failure, const std::string& output) {
  LoadRecord& record = turns_[present_].record;
  record.ended(monotonic_now(), failure, output);
  next_start_ = record.next_start();
  // In a trial, each makes the same number of runs.
  if (most_runs_ == 0 || failure.empty()) present_ = (present_ + 1) % turns_.size();
}

std::optional<std::string> Load::tend() {
  if (process_) {
    output_.append(process_->collect());
    const std::optional<int> status = process_->first_status();
    if (!status) return std::nullopt;
    process_.reset();
    const std::string name = turns_[present_].name;
    end_turn(*status == 0 ? "" : describe_exit(*status), output_.take());
    // The next starts with the next call, so that the two can be told apart.
    if (turns_.size() > 1) return name;
  }
  if (is_done() || monotonic_now() < next_start_) return std::nullopt;
  turns_[present_].record.started(monotonic_now());
  try {
    process_.emplace(turns_[present_].invocation, KeptProcess::Output::captured);
    descendants_.emplace(process_->keeper());
  } catch (const Error& error) {
    end_turn("could not be started", error.what());
  }
  return std::nullopt;
}

std::optional<Silence> Load::silence() {
  if (!process_) return std::nullopt;
  std::vector<pid_t> processes;
  for (const ProcessStat& each : descendants_->find()) processes.push_back(each.pid);
  if (std::exchange(last_processes_, processes) != processes) return std::nullopt;
  return silence_on_connections_of(processes);
}

bool Load::stop() {
  if (!process_) return true;
  if (!stopping_) stopping_.emplace(*process_, load_stop_rule);
  process_->collect();
  stopping_->tend();
  if (process_->last_status() || stopping_->is_overdue()) process_.reset();
  return !process_;
}

void Load::describe(ProgramState& state) const {
  for (const Turn& turn : turns_) {
    ProgramState own;
    turn.record.describe(monotonic_now(), own,
                         turn.name.empty() ? "The load" : "The load " + printable(turn.name));
    state.load_starts += own.load_starts;
    state.load_failures += own.load_failures;
    if (own.load_starts == 0 && &turn != &turns_[present_]) state.loads_not_run.push_back(turn.name);
    if (state.load_fault.empty() && own.load_failures.value_or(0) > 0)
      std::tie(state.load_fault, state.load_output) = std::tie(own.load_fault, own.load_output);
  }
}

}  // namespace heapsoak
