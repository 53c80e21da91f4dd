#pragma once

#include <cstdint>
#include <string>

#include "base/files.hpp"
#include "base/sample.hpp"

namespace heapsoak {

// The machine as this process may use it.
struct Machine {
  std::string hostname;
  std::string system;
  std::string kernel;
  std::string cpu;
  std::string huge_pages;  // the mode of transparent huge pages
  unsigned cores = 1;
  std::uint64_t memory_bytes = 0;
};

// Cores and memory are cut to the process's affinity and cgroup. `root` holds proc/, sys/ and etc/.
Machine describe_machine(const fs::path& root = "/");

// Of the cgroup that limits a process most.
struct CgroupMemory {
  std::int64_t limit = 0;  // the host's memory if none does
  Figure charged;
};

CgroupMemory cgroup_memory_of(pid_t pid);

// The folder of the worker and the built-in modules, found from this program's own place.
fs::path private_dir();

}  // namespace heapsoak
