#pragma once

#include <memory>

#include "config/kinds/kind.hpp"

namespace heapsoak {

struct CompiledPattern;

// Allocations that the config describes, with no code.
struct PatternPlan : KindDefaults {
  std::shared_ptr<const CompiledPattern> compiled;  // null in a stored run

  static KindKeys keys() { return {"pattern", {"pattern"}}; }
  static PatternPlan read(const Value& item, const Value& source, WorkloadPlan& workload);
  void resolve(WorkloadPlan&, const fs::path&) {}
  WorkloadTraits traits() const;
  void check_limits(const WorkloadPlan& workload, const Plan& plan) const;
};

}  // namespace heapsoak
