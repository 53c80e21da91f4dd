#include "runtimes/jvm/flight_recording.hpp"
#include "runtimes/jvm/jvm_gauge.hpp"
#include "runtimes/list.hpp"

namespace heapsoak::runtimes {

constinit const KnownRuntime jvm_runtime{
    .name = "jvm",
    .title = "the JVM",
    .symbol = "JVM_NativePath",
    .script_extensions = ".jar .java",
    .function_prefixes = "os:: JVM_ Unsafe_ JavaThread:: Thread:: Arena:: Java_java_ Java_sun_",
    .heap_file = "/memfd:java_heap",
    .advice_on_heap = "Look for a collection, a cache or a list of listeners that only grows.",
    .advice_on_malloc =
        "The JVM and its native libraries take direct buffers, compressors and their own tables from malloc. "
        "Look for an object that is never closed, and so keeps its native memory until it is collected.",
    .make_gauge = jvm::make_gauge,
    .make_profile = jvm::make_profile};

}  // namespace heapsoak::runtimes
