#pragma once

#include "inspect/memory_map.hpp"
#include "runtimes/known_runtime.hpp"

namespace heapsoak::runtimes {

// Null unless the file has the code of a language runtime.
const KnownRuntime* runtime_of_file(const fs::path& file);

struct RuntimeCode {
  const KnownRuntime* runtime = nullptr;
  MemoryArea area;
};

// The first that a process has. Each file is read once.
RuntimeCode find_runtime_code(pid_t process, std::span<const MemoryArea> areas);

}  // namespace heapsoak::runtimes
