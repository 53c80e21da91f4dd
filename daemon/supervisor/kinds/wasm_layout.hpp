#pragma once

#include "supervisor/process/launch.hpp"

namespace heapsoak {

// Turns the launch of a native worker into that of the Node host, for one build of a `wasm` workload.
Launch in_node(Launch launch, const Launcher& launcher, const WorkloadPlan& workload,
               const AllocatorPlan& build, Role role);

}  // namespace heapsoak
