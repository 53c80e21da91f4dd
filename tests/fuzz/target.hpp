#pragma once

#include <unistd.h>

#include "base/error.hpp"
#include "base/files.hpp"

// An Error is a reader's right answer to bad input. Anything else that ends it is a fault.
namespace heapsoak::fuzz {

template <typename Read>
bool accepts(const Read& read) {
  try {
    read();
    return true;
  } catch (const Error&) {
    return false;
  }
}

inline Descriptor file_with(std::string_view bytes) {
  Descriptor file = make_memory_file("input");
  if (!write_all(file.get(), bytes) || ::lseek(file.get(), 0, SEEK_SET) != 0) std::abort();
  return file;
}

void try_input(const std::string& bytes);

}  // namespace heapsoak::fuzz

// NOLINTNEXTLINE(misc-definitions-in-headers): each target is one file
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  heapsoak::fuzz::try_input({data, size});
  return 0;
}
