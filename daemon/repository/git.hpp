#pragma once

#include <vector>

#include "base/files.hpp"
#include "base/spawn.hpp"

namespace heapsoak::git {

using Words = std::vector<std::string>;

// The start of a command line under which git finds its repository by the folder alone, also in a hook.
Words without_git_variables();

// These run no hook, and refresh no index.
FinishedTool ask(const fs::path& folder, const Words& arguments,
                 Duration patience = std::chrono::minutes(30));
// Its output, without the last line end. Throws an Error with its complaint if it fails.
std::string run(const fs::path& folder, const Words& arguments);

// Of an output whose items each end with `end`.
Words items_in(std::string_view output, char end);

}  // namespace heapsoak::git
