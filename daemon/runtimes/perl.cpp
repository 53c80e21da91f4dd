#include "runtimes/list.hpp"

namespace heapsoak::runtimes {

constinit const KnownRuntime perl_runtime{
    .name = "perl",
    .title = "Perl",
    .symbol = "perl_construct",
    .script_extensions = ".pl",
    .function_prefixes = "Perl_ perl_",
    .advice_on_malloc =
        "Perl takes its values from malloc, so the sites name the interpreter or an XS module. "
        "Look for a global hash or array that only grows, and for circular references, which Scalar::Util::weaken breaks."};

}  // namespace heapsoak::runtimes
