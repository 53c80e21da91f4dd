#pragma once

#include "config/files/find_services.hpp"
#include "config/plan.hpp"

namespace heapsoak {

// Moves the workloads that have `each` into the plan's `hosts`.
void set_hosts_apart(Plan& plan);

// The same, and adds a workload for each service that runs now.
Plan with_services(Plan plan);

// For a plan that takes the place of `running`, and has its hosts apart. The services get its terms.
void take_services_of(const Plan& running, Plan& plan);

// Says from searches of a plan's hosts which of its services run, and which workloads it lacks.
class Roster {
 public:
  // What ends sooner, and does not come back, gets no workload.
  static constexpr Duration usual_probation = std::chrono::seconds(5);

  struct Roll {
    std::set<std::string> running;       // the names of workloads
    std::vector<WorkloadPlan> arrivals;  // new ones, and those whose service has another cgroup by now
    std::vector<std::string> too_brief;  // units that keep being started, and have no workload
    std::size_t left_out = 0;            // for want of room
  };

  explicit Roster(Duration probation = usual_probation) : probation_(probation) {}

  Roll call(const Plan& plan);

 private:
  struct Sighting {
    Duration first{};
    Duration last{};
  };

  bool has_stayed(const std::string& identity);

  Duration probation_;
  std::map<std::string, ServiceFinder> finders_;  // by host
  std::map<std::string, Sighting> sightings_;
};

}  // namespace heapsoak
