#pragma once

#include <set>

#include "base/commit.hpp"
#include "repository/git.hpp"

namespace heapsoak::git {

// Of the tree that holds the config, or else the current folder. Nothing outside one, or without git.
std::optional<Commit> commit_for(const fs::path& config_file);

// The user's own, which is only ever read. Failures are Errors.
class Repository {
 public:
  static constexpr std::size_t most_commits = 200'000;

  // The same tree as for `commit_for`.
  static Repository find(const fs::path& config_file);

  const fs::path& root() const { return root_; }
  // The full id. `flag` is for the message.
  std::string resolve(const std::string& revision, std::string_view flag) const;
  // The latest ancestor of both.
  std::string fork_point(const std::string& one, const std::string& other) const;
  // Each commit that `bad` has and `good` lacks, and after it its parents. Parents come before children.
  std::vector<Words> commits_between(const std::string& good, const std::string& bad) const;
  // In any of its files but for Markdown and plain text, which tell of the past too.
  bool has_word(const std::string& commit, const std::string& word) const;
  std::string subject_of(const std::string& commit) const;

  // With each function that changes in full. That of a submodule is within it. Without `since` it is the
  // commit's own.
  std::string diff(const std::string& commit, const std::optional<std::string>& since = {}) const;

  // These are relative to the root.
  std::set<fs::path> files_changed(const std::string& from, const std::string& to) const;
  std::set<fs::path> files_of(const std::string& commit) const;
  std::set<fs::path> modified_files() const;

 private:
  explicit Repository(fs::path root) : root_(std::move(root)) {}
  void refuse_if_shallow(std::string_view lack) const;

  fs::path root_;
};

}  // namespace heapsoak::git
