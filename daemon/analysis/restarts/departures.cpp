#include "analysis/restarts/departures.hpp"

namespace heapsoak {
namespace {

// Time enough for a restart, and too little for the alert about a cell that is down.
constexpr Duration stay_of_gone_service = std::chrono::minutes(1);
constexpr Duration stay_of_failed_service = std::chrono::hours(1);

bool has_been_gone_for(const CellRecord& cell, Duration stay) {
  return !cell.workload.traits.found_by.empty() && has_gone(cell) &&
         cell.run.elapsed - Duration(cell.process.state.latest.time_ns) >=
             std::min(stay, cell.run.plan->window);
}

}  // namespace

bool has_aged_out(const CellResult& cell) {
  return has_been_gone_for(cell.record,
                           cell.verdict == Verdict::fail ? stay_of_failed_service : stay_of_gone_service);
}

bool may_have_aged_out(const CellRecord& cell) { return has_been_gone_for(cell, stay_of_gone_service); }

}  // namespace heapsoak
