#pragma once

#include <map>
#include <string>

#include "record/sample_columns.hpp"

namespace heapsoak {

// The sort of thing, as "sockets" or "files in /var/log", that has grown most in the later part of a life.
struct PileUp {
  static constexpr std::string_view thread_stacks = "thread stacks";
  static constexpr std::string_view anonymous_mappings = "anonymous mappings";
  static constexpr std::string_view zombies = "zombies of ";  // and their name

  std::string what;
  std::int64_t gain = 0;

  bool is_of_zombies() const { return what.starts_with(zombies); }
  bool operator==(const PileUp&) const = default;
};

// What is known of a resource beyond its count.
struct ResourceState {
  Figure limit;
  Figure used;  // of that limit, by the process that is nearest to it
  PileUp pile_up;

  bool operator==(const ResourceState&) const = default;
};

struct Holdings {
  std::map<std::string, ResourceState> resources;  // by name
  PileUp shared_memory;                            // in bytes

  bool operator==(const Holdings&) const = default;
};

}  // namespace heapsoak
