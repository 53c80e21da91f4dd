#pragma once

#include "runtimes/shared/runtime_profile.hpp"

namespace heapsoak::runtimes::jvm {

// From the flight recorder's samples of old objects, in the largest JVM.
std::unique_ptr<RuntimeProfile> make_profile(const ProfileSetting& setting);

}  // namespace heapsoak::runtimes::jvm
