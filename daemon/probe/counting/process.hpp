#pragma once

#include "probe/hooks/host.hpp"
#include "probe/hooks/sandbox.hpp"
#include "probe/region.hpp"

// This process as the counting library sees it: its region, and what it was asked to do.
namespace heapsoak::probe {

struct ProcessSetup {
  Region* region = nullptr;
  Purpose purpose = Purpose::counts;
  ClockKind clock = ClockKind::monotonic;
  ExecEnvironment environment;
  void (*purge)() = nullptr;  // of a program's allocator, if that is a known one

  bool is_program() const { return probe::is_program(purpose); }
  bool samples_stacks() const { return purpose == Purpose::program || purpose == Purpose::twin; }
};

inline constinit ProcessSetup process;

// Makes the region, with system calls alone, if this is the first use.
Region& own_region();

// The constructor does this, unless the process is about to crash before that. The thread must be aside.
void send_region_once();

// False in the child of a vfork or a bare clone, which still has its parent's region.
inline bool owns_region() { return sandbox::allows(sandbox::own_pages) && process.region->pid == ::getpid(); }

// Copies what the allocator says of itself into the region, if the last copy is old.
void refresh_statistics();

}  // namespace heapsoak::probe
