#pragma once

#include "config/plan.hpp"

namespace heapsoak {

// A path that a plan names inside a tree, and that need not exist.
struct NamedPath {
  fs::path path;             // these two are relative to the tree
  fs::path folder;           // in which what names it runs
  bool is_measured = false;  // named by the code under test, and not by its load or its neighbours
  fs::path beside;           // the folder of the script that names it, if the plan does not
};

// Nothing if it lies outside. `root` is canonical.
std::optional<fs::path> relative_to(const fs::path& root, const fs::path& path);
// With `to` wherever `from` stands as a whole path, or the start of one.
std::string with_root(std::string text, const fs::path& from, const fs::path& to);

// Makes a plan that has only been read use the tree `to` in place of `from`. Inputs and traces that exist
// stay where they are, so that each commit gets the same.
std::vector<NamedPath> relocate(Plan& plan, const fs::path& from, const fs::path& to);

// The words in a text that could be paths.
std::vector<std::string> path_like_words(std::string_view text);

}  // namespace heapsoak
