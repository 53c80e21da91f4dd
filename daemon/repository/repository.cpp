#include "repository/repository.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

namespace heapsoak::git {
namespace {

constexpr Duration patience_of_a_soak = std::chrono::seconds(20);

std::vector<fs::path> places_to_look(const fs::path& config_file) {
  std::vector<fs::path> folders{"."};
  if (config_file.has_parent_path()) folders.insert(folders.begin(), config_file.parent_path());
  return folders;
}

FinishedTool ask_for_changes(const fs::path& folder, Duration patience) {
  return ask(folder,
             {"status", "--porcelain", "-z", "--no-renames", "--untracked-files=no",
              "--ignore-submodules=untracked"},
             patience);
}

}  // namespace

std::optional<Commit> commit_for(const fs::path& config_file) try {
  for (const fs::path& folder : places_to_look(config_file)) {
    const FinishedTool head = ask(folder, {"rev-parse", "--verify", "--quiet", "HEAD"}, patience_of_a_soak);
    if (!head.succeeded()) continue;
    const FinishedTool changes = ask_for_changes(folder, patience_of_a_soak);
    if (changes.succeeded()) return Commit{std::string(trim(head.output)), !changes.output.empty()};
  }
  return std::nullopt;
} catch (const Error&) {
  return std::nullopt;
}

Repository Repository::find(const fs::path& config_file) {
  FinishedTool answer;
  for (const fs::path& folder : places_to_look(config_file)) {
    answer = ask(folder, {"rev-parse", "--show-toplevel"}, patience_of_a_soak);
    if (answer.succeeded()) return Repository(answer.output.substr(0, answer.output.size() - 1));
  }
  fail("bisect needs git, and must be run in a git tree. {}",
       answer.complaint("git rev-parse", patience_of_a_soak));
}

void Repository::refuse_if_shallow(std::string_view lack) const {
  if (run(root_, {"rev-parse", "--is-shallow-repository"}) == "true")
    fail(
        "{}, and this clone is shallow. Run `git fetch --unshallow --tags`; on GitHub, check out with "
        "`fetch-depth: 0`, and on GitLab set `GIT_DEPTH: 0`",
        lack);
}

std::string Repository::resolve(const std::string& revision, std::string_view flag) const {
  // In two steps, since a suffix would become a part of `:/text`.
  FinishedTool found = ask(root_, {"rev-parse", "--verify", "--quiet", "--end-of-options", revision});
  if (found.succeeded() && !found.output.starts_with('^')) {
    found =
        ask(root_, {"rev-parse", "--verify", "--quiet", fmt::format("{}^{{commit}}", trim(found.output))});
    if (found.succeeded()) return std::string(trim(found.output));
  }
  const std::string lack =
      fmt::format("{}: '{}' is not one commit of {}", flag, printable(revision), root_.string());
  refuse_if_shallow(lack);
  fail("{}", lack);
}

std::string Repository::fork_point(const std::string& one, const std::string& other) const {
  const FinishedTool found = ask(root_, {"merge-base", one, other});
  if (found.succeeded()) return std::string(trim(found.output));
  const std::string lack = fmt::format("no commits connect {} and {}", short_id(one), short_id(other));
  refuse_if_shallow(lack);
  fail("{}", lack);
}

std::vector<Words> Repository::commits_between(const std::string& good, const std::string& bad) const {
  std::vector<Words> commits;
  for (const std::string& line :
       items_in(run(root_, {"rev-list", "--parents", "--topo-order", "--reverse",
                            fmt::format("--max-count={}", most_commits + 1), bad, "^" + good, "--"}),
                '\n')) {
    commits.push_back(split(line, ' '));
    // The clone hides its parents, but the commit still names them.
    if (commits.back().size() == 1 &&
        run(root_, {"cat-file", "commit", line}).find("\nparent ") != std::string::npos)
      refuse_if_shallow(fmt::format("the commits before {} are missing", short_id(line)));
  }
  if (commits.size() > most_commits)
    fail("there are more than {} between the ends; give a later --good",
         format_count(most_commits, "commit"));
  return commits;
}

bool Repository::has_word(const std::string& commit, const std::string& word) const {
  return ask(root_, {"grep", "--quiet", "-I", "--word-regexp", "--fixed-strings", "-e", word, commit, "--",
                     ":!*.md", ":!*.rst", ":!*.txt"})
      .succeeded();
}

std::string Repository::subject_of(const std::string& commit) const {
  constexpr std::size_t longest = 200;
  return printable(run(root_, {"rev-list", "--max-count=1", "--no-commit-header", "--encoding=UTF-8",
                               "--format=%s", commit, "--"})
                       .substr(0, longest));
}

std::string Repository::diff(const std::string& commit, const std::optional<std::string>& since) const {
  Words words{"diff-tree",
              "-r",
              "--root",
              "--patch",
              "--function-context",
              "--find-renames",
              "--submodule=diff",
              "--no-color",
              "--no-ext-diff",
              commit,
              "--"};
  if (since) words.insert(words.end() - 2, *since);
  return run(root_, words);
}

std::set<fs::path> Repository::files_changed(const std::string& from, const std::string& to) const {
  const Words names =
      items_in(run(root_, {"diff-tree", "-r", "-z", "--name-only", "--diff-filter=M", from, to, "--"}), '\0');
  return {names.begin(), names.end()};
}

std::set<fs::path> Repository::files_of(const std::string& commit) const {
  const Words names = items_in(run(root_, {"ls-tree", "-r", "-z", "--name-only", commit}), '\0');
  return {names.begin(), names.end()};
}

std::set<fs::path> Repository::modified_files() const {
  std::set<fs::path> files;
  for (const std::string& entry : items_in(ask_for_changes(root_, std::chrono::minutes(5)).output, '\0'))
    files.insert(entry.substr(std::string_view("XY ").size()));
  return files;
}

}  // namespace heapsoak::git
