#pragma once

#include <dlfcn.h>

#include <optional>

#include "base/address_range.hpp"

namespace heapsoak {

// Frees the message of a failed load or search, which would otherwise count as the module's.
inline void forget_loader_error() {
  while (::dlerror() != nullptr) continue;
}

// A shared library that this process has loaded.
struct Library {
  const char* path = "";
  AddressRange extent;
  AddressRange zeroed_data;                         // the part of its .bss that no file backs
  void* (*own_symbol)(const char* name) = nullptr;  // for code that the loader has no names of

  static std::optional<Library> containing(const void* address);

  // A function of this library or of one that it links, or null.
  template <typename Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(find_symbol(name));
  }
  void* find_symbol(const char* name) const;

  bool is_file(const char* other_path) const;
};

}  // namespace heapsoak
