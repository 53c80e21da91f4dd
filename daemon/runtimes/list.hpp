#pragma once

#include <array>

#include "runtimes/known_runtime.hpp"

// clang-format off
#define HEAPSOAK_EACH_RUNTIME(ROW) \
  ROW(python) \
  ROW(node) \
  ROW(perl) \
  ROW(ruby) \
  ROW(php) \
  ROW(jvm) \
  ROW(go)
// clang-format on

namespace heapsoak::runtimes {

#define HEAPSOAK_DECLARE_RUNTIME(name) extern const KnownRuntime name##_runtime;
#define HEAPSOAK_POINT_TO_RUNTIME(name) &name##_runtime,

HEAPSOAK_EACH_RUNTIME(HEAPSOAK_DECLARE_RUNTIME)

inline constexpr std::array known_runtimes{HEAPSOAK_EACH_RUNTIME(HEAPSOAK_POINT_TO_RUNTIME)};

// Null if there is none of that name.
const KnownRuntime* find_runtime(std::string_view name);

}  // namespace heapsoak::runtimes
