#include "support/system.hpp"

#include <gnu/libc-version.h>

#include <cstring>

#include "support/soak.hpp"

namespace heapsoak::test {

bool glibc_fragments_under_aligned_churn() { return ::strverscmp(::gnu_get_libc_version(), "2.38") < 0; }

bool has_mimalloc_3() { return !run_program({"env", "LD_PRELOAD=libmimalloc.so.2", "true"}).err.empty(); }

Words allocators_that_survive_aligned_blocks() {
  Words allocators = every_allocator;
  if (has_mimalloc_3() && run_program({"env", "LD_PRELOAD=libmimalloc.so.3", test_program("replace_objects"),
                                       "aligned", "1000000"})
                                  .status != 0)
    std::erase(allocators, "mimalloc");
  return allocators;
}

}  // namespace heapsoak::test
