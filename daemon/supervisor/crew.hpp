#pragma once

#include <list>

#include "supervisor/member.hpp"

namespace heapsoak {

// Processes of one workload that began together, and make the same calls.
class Crew {
 public:
  // For the run's records that have this workload and number.
  Crew(SoakContext& context, std::shared_ptr<const Source> source, std::int64_t number);

  const Source& source() const { return *source_; }
  const WorkloadPlan& workload() const { return workload_; }
  // The twin, if there is one, is first.
  std::list<Member>& members() { return members_; }
  Member* twin() { return members_.front().is_twin() ? &members_.front() : nullptr; }

  void remove(const Member& member);

  // The furthest call that any of them has reached.
  std::int64_t frontier() const;

  // The calls for a young copy to time, if it is time for `member` to be compared with one.
  std::optional<std::int64_t> comparison_due(Member& member, std::optional<Duration> life, Duration age);

  // Once `member` is idle for good: tests whether its calls have become slow, if they seem to have.
  void test_slowdown(Member& member, const Callback& done);

  // Once all are idle: brings those that are near the frontier up to it, one at a time, so that they end
  // on equal work with exact counts. Each gets a moment only.
  void align(const Callback& done);

 private:
  void line_up_counts();
  void align_from(std::list<Member>::iterator next, const Callback& done);
  bool module_is_unchanged();

  SoakContext& context_;
  std::shared_ptr<const Source> source_;
  const WorkloadPlan& workload_;
  std::list<Member> members_;
  Timer align_limit_;
  fs::file_time_type module_written_;
  std::map<const Member*, std::int64_t> young_calls_;
  std::uint64_t build_of_young_calls_ = 0;
};

// The records that a plan's crews will keep, in their order.
std::list<ProcessRecord> plan_processes(const Plan& plan);

}  // namespace heapsoak
