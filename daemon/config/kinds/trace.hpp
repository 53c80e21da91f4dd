#pragma once

#include <memory>
#include <optional>

#include "config/kinds/kind.hpp"
#include "trace/summary.hpp"

namespace heapsoak {

// Recorded allocations, replayed lap after lap.
struct TracePlan : KindDefaults {
  fs::path path;
  std::optional<double> speed;  // as a multiple of the recorded pace; none is flat out
  // The rest is known once it is resolved.
  trace::Summary summary;
  std::uint64_t calls_per_lap = 0;
  std::shared_ptr<const Descriptor> file;  // so that a new recording by that name changes no run; not stored

  static KindKeys keys();
  static TracePlan read(const Value& item, const Value& source, WorkloadPlan& workload);
  void resolve(WorkloadPlan& workload, const fs::path& private_folder);
  WorkloadTraits traits() const;
  void check_limits(const WorkloadPlan& workload, const Plan& plan) const;
};

}  // namespace heapsoak
