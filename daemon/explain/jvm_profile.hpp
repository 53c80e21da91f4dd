#pragma once

#include "explain/runtime_profile.hpp"

namespace heapsoak::explain {

// From the flight recorder's samples of old objects. Those have no sizes, so what the heap has gained between
// two collections is shared out among the samples of that time that are still alive.
std::unique_ptr<RuntimeProfile> make_jvm_profile(const fs::path& profilers, const fs::path& run_folder,
                                                 Duration expected);

}  // namespace heapsoak::explain
