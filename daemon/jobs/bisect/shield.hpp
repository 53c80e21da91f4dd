#pragma once

#include "repository/own_tree.hpp"

// Keeps what a commit builds and runs out of the user's tree.
namespace heapsoak::bisect {

inline constexpr std::uint64_t longest_script = 256 * kib;

// Has this process's variables name its own tree where they name the user's, or something `committed` in
// it. What else they name there, such as a tool or a key, only the user's tree has.
void move_environment(const fs::path& users, const git::OwnTree& own, const std::set<fs::path>& committed);

// The same for the text of a file in its own tree, unless that is large or a link.
void move_paths_in(const fs::path& script, const fs::path& users, const git::OwnTree& own);

// For those of the commit that is checked out.
void move_paths_in_build_files(const fs::path& users, const git::OwnTree& own);

// The start of a command line under which the user's tree is read-only, for the paths that a build works out
// for itself. It is empty if the system allows no such view, or none in which `build` could run.
git::Words with_read_only(const fs::path& users, const git::OwnTree& own, const std::string& build);

}  // namespace heapsoak::bisect
