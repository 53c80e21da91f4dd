#pragma once

#include <list>

#include "supervisor/cells/cell_process.hpp"

namespace heapsoak {

// Processes of one workload that began together, and make the same calls.
class CellGroup {
 public:
  // For the run's records that have this workload and number.
  CellGroup(SoakContext& context, std::shared_ptr<const PreparedWorkload> prepared, std::int64_t number);

  const PreparedWorkload& prepared() const { return *prepared_; }
  const WorkloadPlan& workload() const { return workload_; }
  // The twin, if there is one, is first.
  std::list<CellProcess>& members() { return members_; }
  CellProcess* twin() { return members_.front().is_twin() ? &members_.front() : nullptr; }

  void remove(const CellProcess& member);

  // The furthest call that any of them has reached.
  std::int64_t frontier() const;

  // The calls for a young copy to time, if it is time for `member` to be compared with one.
  std::optional<std::int64_t> comparison_due(CellProcess& member, std::optional<Duration> life, Duration age);

  // Once `member` is idle for good: tests whether its calls have become slow, if they seem to have.
  void test_slowdown(CellProcess& member, const Callback& done);

  // Once all are idle: brings those that are near the frontier up to it, one at a time, so that they end
  // on equal work with exact counts. Each gets a moment only.
  void align(const Callback& done);

 private:
  void line_up_counts();
  void align_from(std::list<CellProcess>::iterator next, const Callback& done);
  bool module_is_unchanged();

  SoakContext& context_;
  std::shared_ptr<const PreparedWorkload> prepared_;
  const WorkloadPlan& workload_;
  std::list<CellProcess> members_;
  Timer align_limit_;
  fs::file_time_type module_written_;
  std::map<const CellProcess*, std::int64_t> young_calls_;
  std::uint64_t build_of_young_calls_ = 0;
};

// The records that a plan's groups will keep, in their order.
std::list<ProcessRecord> plan_processes(const Plan& plan);

}  // namespace heapsoak
