#pragma once

#include <sys/types.h>

#include <variant>

#include "base/cgroups.hpp"
#include "base/units.hpp"

namespace heapsoak::tune {

// The folder in which this process may make memory cgroups without leaving a limit behind, or else a clause
// that says why there is none.
std::variant<fs::path, std::string> place_for_cgroups(const Cgroups& cgroups);

// Of memory.stat in either version: the cache of files that the kernel can drop, as it cannot a tmpfs's.
std::int64_t droppable_bytes_in(std::string_view statistics);

// A memory cgroup for one trial, without swap. It is removed even if this process is killed.
class TrialCgroup {
 public:
  // Throws an Error if it cannot be made.
  TrialCgroup(const fs::path& place, std::optional<double> limit_bytes);
  TrialCgroup(const TrialCgroup&) = delete;
  ~TrialCgroup();

  const fs::path& folder() const { return folder_; }
  // Shared or locked pages that were there before it started are charged to whoever brought them in. On
  // another machine that is the container, so the figures below include them.
  void look_for_pages_of_others(std::int64_t unmapped_shared_bytes);
  std::int64_t charged_elsewhere() const { return charged_elsewhere_; }
  // These two leave out what can be dropped. The peak also has what came and went between two looks.
  std::int64_t look();
  std::int64_t peak();
  bool has_killed() const;

 private:
  void remove();

  fs::path folder_;
  bool is_version_2_ = false;
  Descriptor lock_;
  Descriptor lifeline_;
  pid_t remover_ = 0;
  std::int64_t peak_ = 0;
  std::int64_t most_droppable_ = 0;
  std::int64_t charged_elsewhere_ = 0;
  Duration next_look_at_pages_{};
};

}  // namespace heapsoak::tune
