#pragma once

#include "base/files.hpp"

namespace heapsoak::trace {

// Process 0 has `first`, and process n has `first.n`.
inline fs::path path_of_process(const fs::path& first, std::size_t process) {
  return process == 0 ? first : fs::path(first.native() + "." + std::to_string(process));
}

}  // namespace heapsoak::trace
