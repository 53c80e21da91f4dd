#pragma once

#include <array>
#include <string_view>

#include "base/files.hpp"

namespace heapsoak {

// A module that ships with heapsoak. It checks its own params, as any module does.
struct Builtin {
  std::string_view name;
  std::string_view summary;
  std::string_view params;
};

inline constexpr std::array<Builtin, 4> builtins{{
    {"parser", "builds a tree from a generated document",
     "variant=nodes|reuse|presized|indexed|arena size=small|medium|large"},
    {"cache", "keeps values of mixed sizes and lifetimes", "entries=10000 operations=100"},
    {"handover", "allocates messages that another thread frees", "batch=256 size=592"},
    {"compute", "sorts and hashes numbers, and allocates nothing", "rounds=1"},
}};

inline fs::path builtin_module(const fs::path& private_folder, std::string_view name) {
  return private_folder / "workloads" / (std::string(name) + ".so");
}

}  // namespace heapsoak
