#pragma once

#include <array>
#include <map>
#include <string>

#include "base/sample.hpp"

namespace heapsoak {

// Something of which the system gives a process only so many.
struct Resource {
  std::string_view name;
  Figure Sample::*count;
};

inline constexpr std::array<Resource, 4> resources{{{"descriptors", &Sample::descriptors},
                                                    {"mappings", &Sample::mappings},
                                                    {"threads", &Sample::threads},
                                                    {"processes", &Sample::processes}}};

// The sort of thing, as "sockets" or "files in /var/log", that has grown most in the later part of a life.
struct PileUp {
  std::string what;
  std::int64_t gain = 0;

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
