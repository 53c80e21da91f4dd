#pragma once

#include <memory>
#include <vector>

#include "base/error.hpp"
#include "base/units.hpp"
#include "worker/runtime/call.hpp"

namespace heapsoak::worker {

inline PrivateCopy copy_of(const std::string& file) {
  PrivateCopy copy;
  Problem problem;
  if (!copy.make(file.c_str(), nullptr, problem)) fail("{}: {}", file, problem.text());
  return copy;
}

// A module with its instances, all of which the present thread sets up and tears down.
struct Loaded {
  explicit Loaded(const std::string& file, std::uint32_t threads = 1, HostSettings settings = {0, 64 * mib})
      : instances(threads), module(copy_of(file), instances) {
    Problem problem;
    bool loaded = module.open(problem) && module.bind(problem);
    for (std::uint32_t thread = 0; thread < threads; ++thread)
      loaded = loaded && module.start(thread, settings, problem);
    if (!loaded) fail("{}: {}", file, problem.text());
  }
  Loaded(const Loaded&) = delete;
  ~Loaded() { unload(); }

  bool unload() {
    for (std::uint32_t thread = 0; thread < instances.size(); ++thread) module.finish(thread);
    return module.unload();
  }

  std::vector<Instance> instances;
  Module module;
};

inline constexpr int threw_status = 1000;

[[gnu::always_inline]] inline std::optional<int> call(Caller& caller, const Slot& slot,
                                                      std::span<const std::uint8_t> input = {}) {
  return call(caller, slot, input, [](const char*) { return threw_status; });
}

}  // namespace heapsoak::worker
