#pragma once

#include "runtimes/inside/v8_collection.hpp"

namespace heapsoak::probe::inside::v8 {

// Of the machine code and the bytecode in a heap, with what describes them. It walks the whole heap, and
// gives 0 if this V8 does not tell.
std::int64_t compiled_bytes(Isolate* isolate);

}  // namespace heapsoak::probe::inside::v8
