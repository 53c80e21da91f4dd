#include "jobs/bisect/commit_bench.hpp"

#include <fmt/format.h>

#include <bit>

#include "analysis/bisect/diff_excerpt.hpp"
#include "analysis/bisect/reading.hpp"
#include "analysis/bisect/strands.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "store/run_reader.hpp"

namespace heapsoak::bisect {
namespace {

// Work that ends by itself gets so many times as long as it took at the bad end, and at least this.
constexpr double patience_with_slow_work = 10;
constexpr double seconds_for_any_work = 60;
constexpr double patience_with_a_start = 1.2;
constexpr std::size_t most_diffs_to_read = 100;

JobOutcome stored_soak(const fs::path& folder) { return {read_run(folder), folder}; }

}  // namespace

CommitBench::CommitBench(Workshop& workshop, const git::Repository& users, const fs::path& folder,
                         const Bisection& bisection, Callback save)
    : workshop_(workshop),
      users_(users),
      bisection_(bisection),
      fault_(*bisection.fault),
      good_end_(stored_soak(folder / bisection.steps.at(1).run)),
      save_(std::move(save)) {
  log::info(fmt::format(
      "The fault is `{}`, of {} on {}. A step takes {}", name_of(fault_.kind), fault_.workload,
      fault_.allocator,
      fault_.has_calls ? format_count(fault_.step_length, "call") : format_age(fault_.step_length)));
}

SoakOrder CommitBench::order_for(std::int64_t length) const {
  const double seconds = fault_.seconds_per_age * static_cast<double>(length);
  const bool waits_for_end = fault_.has_calls || (fault_.ends_by_itself && length >= fault_.full_length);
  // Only the gate has the sites of counts, and reruns for time.
  const bool needs_gate =
      fault_.kind == FindingKind::regression && (fault_.needs_profiler || fault_.is_of_time());
  return {
      .workload = fault_.workload,
      .allocators = {fault_.allocator},
      .time = from_seconds(waits_for_end ? std::max(patience_with_slow_work * seconds, seconds_for_any_work)
                                         : seconds + patience_with_a_start * fault_.start_seconds),
      .calls = length,
      .baseline = needs_gate ? &good_end_ : nullptr,
      .compares_time = fault_.is_of_time(),
      .may_end_sooner = waits_for_end,
      .seeks_sites = !bisection_.strands.front().keys.empty() && fault_.is_growth()};
}

Step CommitBench::soak(const std::string& commit, std::int64_t length, bool needs_clean_build) {
  const Duration start = monotonic_now();
  Step step = workshop_.prepare(commit, needs_clean_build);
  step.length = length;
  try {
    const std::unique_ptr<Soaked> soaked = workshop_.soak(order_for(length));
    const CellResult& cell = soaked->cell(fault_.allocator);
    step.run = fs::path("steps") / soaked->outcome.folder.filename();
    step.reading = workshop_.read(fault_, cell, good_end_.cell(fault_.allocator));
    // One that was slow to start has not had its time, and gets more.
    const bool is_short = !fault_.has_calls && !fault_.ends_by_itself &&
                          3 * cell.record.process.state.latest.age < 2 * fault_.step_length;
    const bool has_ended = cell.state == CellState::failed || has_exited_by_itself(cell.record.process.state);
    if (!has_ended && is_idle(cell, fault_) && length >= fault_.full_length) {
      step.trouble = "it was idle, where both ends keep allocating";
    } else if (has_ended || !(is_short || is_idle(cell, fault_))) {
      step.trouble = trouble_in(cell, fault_, length);
    } else if (step.reading.total && step.reading.total->low <= 0) {
      step.reading = {};
    }
  } catch (const Error& error) {
    step.trouble = error.what();
  }
  step.trouble = workshop_.tidied(step.trouble);
  step.seconds = to_seconds(monotonic_now() - start);
  return step;
}

bool CommitBench::removes(const std::string& commit, const std::string& since, const std::string& function) {
  const std::string name = bare_name(function);
  return users_.has_word(since, name) && !users_.has_word(commit, name);
}

void CommitBench::describe(Culprit& culprit) {
  const std::string& commit = culprit.commits.front();
  culprit.subject = users_.subject_of(commit);
  const DiffExcerpt excerpt = excerpt_of(users_.diff(commit, culprit.before), culprit.frames);
  culprit.diff = excerpt.text;
  culprit.diff_touches_site = excerpt.touches_site;
  if (culprit.commits.size() > 1 && culprit.commits.size() <= most_diffs_to_read) {
    // The stack's lines are those of the newest.
    std::vector<std::string> functions = key_of(culprit.frames);
    for (std::string& each : functions) each += " (?)";
    std::ranges::copy_if(
        culprit.commits, std::back_inserter(culprit.near_site),
        [&](const std::string& each) { return excerpt_of(users_.diff(each), functions).touches_site; });
  }
  culprit.changed_loads = workshop_.lender().loads_among(users_.files_changed(culprit.before, commit));
}

void CommitBench::begins(const std::string& commit, std::size_t suspects) {
  const std::string left =
      suspects > 1 ? fmt::format("{} left, about {} and the test", format_count(suspects, "commit"),
                                 format_count(std::bit_width(suspects - 1), "step"))
                   : "1 commit left, which is being tested";
  log::info(fmt::format("Step {}, at {}: {}", bisection_.steps.size() - 1, short_id(commit), left));
}

void CommitBench::has_added(const Step& step) {
  const bool says_why = step.answer == Answer::untestable;
  log::info(fmt::format("{} is {}{}", short_id(step.commit), name_of(step.answer),
                        says_why ? ": " + step.trouble.substr(0, step.trouble.find('\n')) : ""));
  save_();
}

}  // namespace heapsoak::bisect
