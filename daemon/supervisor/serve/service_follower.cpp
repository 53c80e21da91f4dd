#include "supervisor/serve/service_follower.hpp"

#include <fmt/core.h>

#include "analysis/restarts/departures.hpp"
#include "config/read_plan.hpp"

namespace heapsoak {
namespace {

// Searches take at most half a percent of a core.
constexpr int time_per_following_time = 200;
constexpr Duration longest_between_roll_calls = std::chrono::seconds(30);

}  // namespace

// A run that has an end keeps those that have failed, for its report.
std::set<std::string> ServiceFollower::departures(const Roster::Roll& roll) {
  std::set<std::string> names;
  for (const CellRecord& cell : cells_of(context_.run)) {
    if (!may_have_aged_out(cell) || roll.running.contains(cell.workload.name)) continue;
    const CellResult result = judge_.last_word_on(cell);
    const bool must_make_room = roll.left_out > names.size();
    if (context_.run.plan->serving ? has_aged_out(result) || must_make_room : result.verdict != Verdict::fail)
      names.insert(cell.workload.name);
  }
  if (!names.empty() && !context_.run.plan->serving)
    context_.note("Services that have gone without a failure are left out.");
  return names;
}

void ServiceFollower::work() {
  if (!context_.run.plan->finds_services || reconciler_.is_stopped() || monotonic_now() < next_search_)
    return;
  const Duration cpu_before = own_cpu_time();
  Roster::Roll roll = roster_.call(*context_.run.plan);
  if (roll.left_out > 0)
    context_.warn(
        fmt::format("Some services are not watched, since the limit is {}. Choose a smaller cgroup.",
                    format_count(most_cells, "cell")));
  for (const std::string& unit : roll.too_brief)
    context_.warn(fmt::format(
        "The unit {} keeps being started, and ends too soon to be watched. It may be failing: `systemctl status` tells.",
        unit));
  const std::set<std::string> gone = departures(roll);
  reconciler_.revise(std::move(roll.arrivals), roll.running, gone);
  next_search_ = monotonic_now() + std::min(time_per_following_time * (own_cpu_time() - cpu_before),
                                            longest_between_roll_calls);
}

}  // namespace heapsoak
