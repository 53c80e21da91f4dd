#pragma once

#include <memory>

#include "runtimes/heap_gauge.hpp"

namespace heapsoak::runtimes::jvm {

// A JVM that heapsoak has started is asked to count its live objects. Any other is read from its counters.
std::unique_ptr<HeapGauge> make_gauge(const RuntimeProcess& process);

}  // namespace heapsoak::runtimes::jvm
