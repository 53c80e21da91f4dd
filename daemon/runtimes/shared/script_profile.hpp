#pragma once

#include "runtimes/shared/holders.hpp"
#include "runtimes/shared/runtime_profile.hpp"

namespace heapsoak::runtimes {

// A profiler that runs inside each process, and now and then writes two files whose names start with the id
// of that process. One has the live bytes and the frames of each stack, between tabs. The one that ends in
// ".holders" has a line with the seconds, and then a walk over the heap.
struct ScriptProfiler {
  std::string_view source;
  // Those that turn it on. `own` has the program's.
  RuntimeProfile::Variables (*variables)(const fs::path& profilers, const RuntimeProfile::Variables& own);
  std::string_view silence;  // the note if it gives nothing
  std::string_view refusal;  // the note if a process has left the mark that it cannot take it
  // Null if `parse_paths` reads the walk.
  std::map<HolderPath, HeapWalk::Reach> (*read_walk)(pid_t process, std::string_view text) = nullptr;
};

std::unique_ptr<RuntimeProfile> make_script_profile(const ScriptProfiler& profiler,
                                                    const ProfileSetting& setting);

}  // namespace heapsoak::runtimes
