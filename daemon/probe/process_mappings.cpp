#include <pthread.h>

#include "probe/mapping_table.hpp"

namespace heapsoak {
namespace {

// Allocators map memory before any constructor has run.
constinit MappingTable worker_table;
bool is_forked_child = false;

// Nobody reads a child's table. Holding the lock across the fork instead would deadlock with an allocator
// that takes its own locks for it, and maps memory under them.
[[gnu::constructor]] void leave_forks_alone() {
  ::pthread_atfork(nullptr, nullptr, [] { is_forked_child = true; });
}

}  // namespace

MappingTable* followed_mappings() { return is_forked_child ? nullptr : &worker_table; }
MappingTable& process_mappings() { return worker_table; }

}  // namespace heapsoak
