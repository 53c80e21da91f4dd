#pragma once

#include "explain/runtime_profile.hpp"

namespace heapsoak::explain {

// For "python" or "node". A hook in each process writes the live bytes of every stack to a file now and then:
// a line for each, with the bytes and then the frames, between tabs.
std::unique_ptr<RuntimeProfile> make_script_profile(std::string_view runtime, const fs::path& profilers,
                                                    const fs::path& run_folder, Duration expected);

}  // namespace heapsoak::explain
