#pragma once

#include "config/kinds/kind.hpp"

namespace heapsoak {

// WebAssembly, run in Node. Its modules are the workload's `builds`.
struct WasmPlan : KindDefaults {
  fs::path driver;
  fs::path node;
  bool has_counting_build = false;

  static KindKeys keys();
  static WasmPlan read(const Value& item, const Value& source, WorkloadPlan& workload);
  void resolve(WorkloadPlan& workload, const fs::path& private_folder);
  WorkloadTraits traits() const;
};

}  // namespace heapsoak
