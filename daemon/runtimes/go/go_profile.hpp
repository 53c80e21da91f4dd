#pragma once

#include "runtimes/shared/runtime_profile.hpp"

namespace heapsoak::runtimes::go {

// Turns Go's own heap profile on from outside, at a finer rate than usual, and reads it there.
std::unique_ptr<RuntimeProfile> make_profile(const ProfileSetting& setting);

}  // namespace heapsoak::runtimes::go
