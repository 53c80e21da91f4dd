#pragma once

#include <unwind.h>
#include <cstdint>

namespace heapsoak::probe {

// The unwinder is a private copy of the compiler's, which reads .eh_frame and takes no lock. libunwind is no
// choice here: it keeps a pipe open, and goes on using those descriptors once a daemon has closed and reused
// them.
// Calls `visit` for each frame of the calling thread, innermost first, for as long as it gives
// _URC_NO_REASON.
void unwind(_Unwind_Trace_Fn visit, void* context);

// Go's code has no tables to unwind by, but keeps its frames in a chain. Where this frame is Go's call of C,
// this gives the place of the next return address, and otherwise null.
const std::uintptr_t* first_go_frame(_Unwind_Context* context);
// Null at the end.
const std::uintptr_t* next_go_frame(const std::uintptr_t* place);

// For hashing a stack.
inline std::uint64_t mix(std::uint64_t hash, std::uint64_t value) {
  hash = (hash ^ value) * 0x9E3779B97F4A7C15;
  return hash ^ hash >> 29;
}

}  // namespace heapsoak::probe
