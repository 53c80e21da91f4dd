#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/files.hpp"

namespace heapsoak {

// The folder of a run, locked against other heapsoaks for as long as this lives.
class RunFolder {
 public:
  // Throws if `asked_for` could not be used, and creates nothing.
  static void check(const std::optional<std::string>& asked_for, bool may_resume);

  // Without `asked_for` it is a new folder under `parent`, to which `latest` then points.
  RunFolder(const std::optional<std::string>& asked_for, bool may_resume, const std::string& started_at,
            const fs::path& parent = "heapsoak-runs");

  const fs::path& path() const { return path_; }
  // It takes the place of a link or an empty folder.
  void link_from(const fs::path& link) const;
  // Removes the store, these logs, and the folder if nothing else is in it. `latest` goes back to the run
  // before.
  void remove_run(const std::vector<std::string>& logs) const;

 private:
  static Descriptor lock(const fs::path& folder);

  fs::path latest_before_;
  fs::path path_;
  Descriptor lock_;
};

// Creates it with its parents, or throws an Error that says why not.
void make_folder(const fs::path& folder);

}  // namespace heapsoak
