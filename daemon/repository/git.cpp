#include "repository/git.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace heapsoak::git {

Words without_git_variables() {
  Words words{"/usr/bin/env"};
  for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR",
                           "GIT_OBJECT_DIRECTORY", "GIT_PREFIX", "GIT_DIFF_OPTS"})
    words.insert(words.end(), {"-u", name});
  return words;
}

FinishedTool ask(const fs::path& folder, const Words& arguments, Duration patience) {
  Words words = without_git_variables();
  words.insert(words.end(),
               {"GIT_NO_LAZY_FETCH=1", "git", "--no-optional-locks", "-c", "core.hooksPath=/dev/null", "-c",
                "core.fsmonitor=false", "-c", "core.quotePath=false", "-c", "gc.auto=0", "-c",
                "maintenance.auto=false", "-C", folder});
  words.insert(words.end(), arguments.begin(), arguments.end());
  return run_tool(words, patience);
}

std::string run(const fs::path& folder, const Words& arguments) {
  constexpr Duration patience = std::chrono::minutes(30);
  FinishedTool answer = ask(folder, arguments, patience);
  if (!answer.succeeded()) fail("{}", answer.complaint("git " + arguments.front(), patience));
  if (answer.output.ends_with('\n')) answer.output.pop_back();
  return std::move(answer.output);
}

Words items_in(std::string_view output, char end) {
  Words items = split(output, end);
  std::erase(items, "");
  return items;
}

}  // namespace heapsoak::git
