#pragma once

#include "base/descendants.hpp"
#include "base/files.hpp"

namespace heapsoak {

// What users call a container: NAMESPACE/POD/CONTAINER in Kubernetes, and otherwise its engine's name for it.
// Empty if that cannot be learnt. An engine's socket gives power over the host, so the engine is asked only
// if HEAPSOAK_ENGINE names it. `root` holds proc/ and var/.
std::string find_container_name(const std::string& id, const ProcessStat& first_process,
                                const fs::path& root = "/");

}  // namespace heapsoak
