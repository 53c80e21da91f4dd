#pragma once

#include <string>

#include "runtimes/heap_gauge.hpp"
#include "runtimes/known_runtime.hpp"

namespace heapsoak::runtimes {

// The garbage that a process may hold beyond the usual, by the settings in the text of its variables and
// arguments.
std::int64_t tuned_garbage_in(std::string text, const KnownRuntime& runtime);
std::int64_t tuned_garbage_of(const RuntimeProcess& process, const KnownRuntime& runtime);

}  // namespace heapsoak::runtimes
