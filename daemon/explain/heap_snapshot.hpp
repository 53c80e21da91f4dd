#pragma once

#include <memory>

#include "explain/ranges.hpp"
#include "inspect/memory_map.hpp"
#include "inspect/remote_memory.hpp"
#include "probe/census_layout.hpp"

namespace heapsoak::explain {

// Where the census library has its root in a process. 0 if it has not been loaded, or cannot be read.
std::uintptr_t find_census_root(pid_t pid);

// Null unless that is still what lies there.
std::unique_ptr<census::Root> read_census_root(const RemoteMemory& memory, std::uintptr_t address);

// The live blocks of one process at about one moment.
class HeapSnapshot {
 public:
  // Null if the process has gone.
  static std::unique_ptr<HeapSnapshot> take(pid_t pid, std::uintptr_t root_address);
  explicit HeapSnapshot(pid_t id) : pid(id), memory(id) {}

  // Sorts the blocks by address, and finds the allocator's memory. Totals need neither.
  void map_out();

  pid_t pid;
  RemoteMemory memory;
  std::unique_ptr<census::Root> root;
  std::uint32_t now = 0;              // in the census's ticks
  std::vector<census::Block> blocks;  // each has a stack in `stacks`
  std::vector<census::Stack> stacks;
  std::vector<MemoryArea> areas;
  Ranges tables;  // of blocks

  // Known once it is mapped out: what the allocator has mapped, with every block in it.
  Ranges heap;

 private:
  bool read_shard(std::size_t index);
  Ranges glibc_heaps() const;
  Ranges mapped_by_allocator() const;

  std::string map_text_;
};

}  // namespace heapsoak::explain
