#pragma once

#include <cstdint>

namespace heapsoak::probe::inside::v8 {

struct Isolate;

// False if this V8 cannot be made to collect.
bool bind_collection();

// A full collection like V8's own, which leaves optimised code and the young generation's size as they are.
// It first waits `marking_ns` for V8's other threads. It does nothing in a version that is not known, or
// while the program samples its own heap.
void collect_gently(Isolate* isolate, std::int64_t marking_ns);

// As under memory pressure. A server then spends a quarter more CPU on compiling and on young collections.
void collect_hard(Isolate* isolate);

}  // namespace heapsoak::probe::inside::v8
