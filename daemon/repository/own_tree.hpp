#pragma once

#include "base/passing_folder.hpp"
#include "repository/repository.hpp"

namespace heapsoak::git {

// Whether it is one of the files, or a folder of one.
bool has_path(const std::set<fs::path>& files, const fs::path& path);

// A work tree in a temporary folder, which reads the user's objects and writes nothing there. It is removed
// when this is destroyed or its process dies. Failures are Errors.
class OwnTree {
 public:
  explicit OwnTree(const Repository& users);

  const fs::path& root() const { return root_; }
  // With the submodules that the user has. What builds have left stays, unless it is to be `clean`.
  void check_out(const std::string& commit, bool clean);
  // The files of the commit that is checked out, in a submodule too, relative to the root.
  const std::set<fs::path>& tracked() const { return tracked_; }
  bool tracks(const fs::path& file) const { return tracked_.contains(file); }

 private:
  // `folder` is relative to the root, and `source` is the git folder that has its objects.
  void check_out_from(const fs::path& source, const fs::path& folder, const std::string& commit, bool clean);
  std::optional<fs::path> source_of_submodule(const fs::path& source, const fs::path& folder,
                                              const fs::path& place) const;

  const Repository& users_;
  PassingFolder parent_{PassingFolder::Access::by_name};
  fs::path root_;
  std::set<fs::path> tracked_;
};

}  // namespace heapsoak::git
