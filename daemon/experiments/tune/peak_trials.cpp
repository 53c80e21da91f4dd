#include "experiments/tune/peak_trials.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "experiments/tune/trial_cgroup.hpp"

namespace heapsoak::tune {
namespace {

constexpr std::size_t most_charged_points = 100;

std::vector<ResidentAt> at_even_steps(const std::vector<ResidentAt>& course) {
  std::vector<ResidentAt> kept;
  for (std::size_t index = 0; index < course.size(); index += course.size() / most_charged_points + 1)
    kept.push_back(course[index]);
  return kept;
}

// What is surely charged to the cgroup of its processes.
std::int64_t own_pages_in(const Sample& sample) {
  if (!sample.code_bytes) return 0;
  return sample.resident_bytes.value_or(0) - *sample.code_bytes - sample.file_bytes.value_or(0) -
         sample.shared_bytes.value_or(0);
}

}  // namespace

PeakTrials::PeakTrials(experiments::Runner& runner, const WorkloadPlan& workload, Tuning& tuning)
    : runner_(runner), tuning_(tuning) {
  const std::variant<fs::path, std::string> place = place_for_cgroups(Cgroups::of_this_system());
  if (workload.has_calls()) {
    do_without_cgroup("only a command gets one");
  } else if (const std::string* because = std::get_if<std::string>(&place)) {
    do_without_cgroup(*because);
  } else {
    place_ = std::get<fs::path>(place);
  }
}

void PeakTrials::do_without_cgroup(const std::string& because) {
  place_.clear();
  tuning_.notes.push_back(fmt::format(
      "heapsoak could not run it in a cgroup of its own: {}. So its peak is of what is resident or in open tmpfs files, "
      "and lacks the kernel's memory and the files that it has closed.",
      because));
}

Trial PeakTrials::run(experiments::TrialOrder order, std::optional<double> limit_bytes) {
  std::optional<TrialCgroup> cgroup;
  try {
    const std::optional<double> room =
        limit_bytes ? std::optional(std::max<double>(mib, *limit_bytes - charged_elsewhere_)) : std::nullopt;
    if (!place_.empty()) order.terms.cgroup = cgroup.emplace(place_, room).folder();
  } catch (const Error& error) {
    do_without_cgroup(error.what());
  }
  const Duration start = monotonic_now();
  std::vector<ResidentAt> charged;
  bool is_working = true;
  std::int64_t with_open_files = 0;
  std::int64_t own_pages = 0;
  const auto look = [&](pid_t) {
    const Sample& latest = runner_.last_state().latest;
    with_open_files = std::max(with_open_files,
                               latest.resident_bytes.value_or(0) + latest.unmapped_shared_bytes.value_or(0));
    own_pages = std::max(own_pages, own_pages_in(latest));
    if (!cgroup) return;
    if (is_working) cgroup->look_for_pages_of_others(latest.unmapped_shared_bytes.value_or(0));
    const auto bytes = static_cast<double>(cgroup->look());
    if (is_working) charged.push_back({to_seconds(monotonic_now() - start), bytes});
  };
  const experiments::TrialObserver observer{look, [&](pid_t) { is_working = false; }};
  order.observer = &observer;
  Trial trial = runner_.run(order);
  trial.container_peak_bytes =
      std::max(trial.peak_resident_bytes.value_or(0), static_cast<double>(with_open_files));
  if (!cgroup) return trial;
  const std::int64_t peak = cgroup->peak();
  // A container engine, say, moves what it starts. The share of a library's pages that a process has is
  // rough.
  if (peak == 0 || peak < own_pages / 2 - std::int64_t{8 * mib}) {
    if (trial.failure.empty()) do_without_cgroup("it was charged far less than the program holds");
    return trial;
  }
  trial.container_peak_bytes = static_cast<double>(peak);
  trial.charged = at_even_steps(charged);
  charged_elsewhere_ = static_cast<double>(cgroup->charged_elsewhere());
  const bool was_killed = cgroup->has_killed();
  // Then the limit is not to blame.
  if (was_killed || runner_.last_state().end->kind != EndKind::crash) trial.limit_bytes = limit_bytes;
  if (was_killed) trial.failure = "was killed, in whole or in part, for want of memory";
  // The kernel does not hold all that is counted here to the limit.
  if (trial.failure.empty() && limit_bytes && trial.container_peak_bytes > limit_bytes)
    trial.failure = "needed more than that";
  return trial;
}

}  // namespace heapsoak::tune
