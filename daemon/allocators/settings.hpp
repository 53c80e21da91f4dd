#pragma once

#include <array>
#include <string_view>

namespace heapsoak {

// The allocator lists a higher value as if it were in force, and ignores it.
struct SettingBound {
  std::string_view name;
  double highest = 0;
};

// How an allocator is given its settings, and how they are read back. A setting's name is in lower case, and
// has no prefix: "arena_max", "purge_delay".
struct SettingSyntax {
  // It holds a list of settings. Or, without a `separator`, each setting's own variable starts like this.
  std::string_view variable;
  char separator = 0;
  char assignment = '=';
  std::string_view prefix;  // of each name in the list
  // Variables that stand for a setting too, between spaces: MALLOC_TOP_PAD_ for top_pad.
  std::string_view aliases;

  // A variable that makes it print its settings when it is 1.
  std::string_view listing_switch;
  // In that listing, or in `list_settings`, these stand around a name, and its value follows.
  std::string_view before_name;
  std::string_view after_name;
  std::string_view unlisted_names;  // between spaces
  std::array<SettingBound, 2> bounds;
};

// What a workload must show for a setting to be worth a trial, or to be tried early.
enum class Symptom { none, threads, large_blocks, aligned_blocks, free_memory };

// A setting that `tune` tries, if the installed version reads it.
struct Knob {
  std::string_view name;
  std::array<std::string_view, 2> to_save_memory;
  std::string_view to_save_time;
  Symptom symptom = Symptom::none;
};

}  // namespace heapsoak
