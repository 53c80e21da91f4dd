#pragma once

#include <array>
#include <string_view>

#include "allocators/library.hpp"
#include "allocators/settings.hpp"
#include "base/sample.hpp"

namespace heapsoak {

using VersionText = std::array<char, 80>;

// How to talk to one kind of allocator. None of these may allocate once `attach` has run.
struct AllocatorAdapter {
  // Looks up what it needs in the library that serves malloc. Gives one of the allocator's own
  // functions, or null if the library is of another kind.
  const void* (*attach)(const Library& provider);
  void (*write_version)(VersionText& text);
  // Fills the sample's allocator_* figures. Null if the allocator keeps none.
  void (*read_statistics)(Sample& sample);
  // Asks for free memory to go back to the system. Some act on the calling thread's caches only.
  void (*purge)();
  // Prints the settings that are in force, as `SettingSyntax` says. It may allocate, and may be null.
  void (*list_settings)();
};

// Whether the size of a request decides that of its block, and all blocks that start in one page are of one
// size.
enum class SizeClasses {
  none,
  always,
  unless_aligned,  // an aligned block may be the end of a larger one
};

// All that heapsoak knows of one allocator. Each has a file in this folder, and a row in list.hpp.
struct KnownAllocator {
  std::string_view name;
  std::array<std::string_view, 2> libraries;  // the first that exists is preloaded
  std::string_view core_library;              // how the name of a second one starts, if that does the work
  std::string_view debian_package;
  std::array<std::string_view, 3> own_functions;  // by which code can allocate past malloc
  // For one that programs build in: a text that stays in a stripped file, and how the name of a symbol ends
  // whose start is the prefix of its functions.
  std::string_view built_in_text;
  std::string_view prefixed_symbol;
  std::string_view text_of_idle_copy;  // of a program that carries it, but takes its memory from malloc
  std::array<std::string_view, 3> setting_prefixes;  // of its variables, whose values are no secrets
  std::array<std::string_view, 3> complaints;        // what it prints at a wrong setting, before it goes on
  SettingSyntax syntax;
  std::array<Knob, 8> knobs;
  std::string_view purge_call;
  int header_bytes = 0;      // beside each block, and no part of its usable size
  int settling_seconds = 0;  // for so long, freed pages that it has yet to give back can pile up
  SizeClasses size_classes = SizeClasses::none;
  AllocatorAdapter adapter;
};

// The allocator that serves this process.
struct ServingAllocator {
  Library provider;  // exports malloc
  Library core;      // does the work; tbb keeps that in a second library
  const AllocatorAdapter* adapter = nullptr;

  // A kind is told by its functions, so a user's own build of a known allocator gets its adapter too.
  static std::optional<ServingAllocator> behind(const void* malloc_function);

  bool is_glibc() const;
  // Null for one that heapsoak does not know.
  const KnownAllocator* kind() const;
};

}  // namespace heapsoak
