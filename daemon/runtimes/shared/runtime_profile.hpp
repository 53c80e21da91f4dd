#pragma once

#include <map>
#include <memory>

#include "base/files.hpp"
#include "explain/leak_list.hpp"
#include "explain/look_times.hpp"

namespace heapsoak::runtimes {

using explain::Explanation;
using explain::LookTimes;
using explain::ScoredLeak;

struct ProfileSetting {
  fs::path profilers;   // heapsoak's own scripts
  fs::path run_folder;  // a profile's files lie in it for a while
  Duration expected{};
  std::uint64_t memory_limit = 0;
};

// Follows a run in which a language runtime's own profiler says where its objects come from.
class RuntimeProfile {
 public:
  using Variables = std::map<std::string, std::string>;

  virtual ~RuntimeProfile() = default;

  // Those that turn the profiler on. `own` has the program's, to which they add.
  virtual Variables variables(const Variables& own) const = 0;
  // `first` is the process from which the program descends.
  virtual void look(pid_t first) = 0;
  virtual void last_look(pid_t first) = 0;
  // Adds a note if the profiler could not be put in.
  virtual std::vector<ScoredLeak> conclude(Explanation& explanation, bool is_known_to_grow) = 0;
};

// The variable as the program has it, or else as this process does, with `added` before it.
std::string put_before(const std::string& added, char separator, const std::string& variable,
                       const RuntimeProfile::Variables& own);

}  // namespace heapsoak::runtimes
