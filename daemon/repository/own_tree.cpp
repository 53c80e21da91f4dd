#include "repository/own_tree.hpp"

#include <map>
#include "base/error.hpp"
#include "base/text.hpp"

namespace heapsoak::git {
namespace {

constexpr std::string_view mode_of_submodule = "160000";
constexpr std::string_view mode_of_symbolic_link = "120000";

fs::path git_folder_of(const fs::path& tree) {
  return run(tree, {"rev-parse", "--path-format=absolute", "--git-common-dir"});
}

// A submodule's git folder may name a work tree that is gone.
std::string ask_source(const fs::path& source, Words arguments) {
  arguments.insert(arguments.begin(), {"--git-dir=.", "--work-tree=."});
  return std::string(trim(ask(source, arguments).output));
}

void borrow_objects(const fs::path& source, const fs::path& tree) {
  fs::create_directories(tree);
  run(tree, {"init", "--quiet",
             "--template=", "--object-format=" + ask_source(source, {"rev-parse", "--show-object-format"})});
  fs::create_directories(tree / ".git/objects/info");
  replace_file(tree / ".git/objects/info/alternates", (source / "objects").string() + '\n');
  if (fs::exists(source / "shallow")) fs::copy_file(source / "shallow", tree / ".git/shallow");
  // For builds that ask `git describe`.
  ask(tree,
      {"fetch", "--quiet", "--no-recurse-submodules", "--update-shallow", source, "refs/tags/*:refs/tags/*"});
}

}  // namespace

bool has_path(const std::set<fs::path>& files, const fs::path& path) {
  const auto first = files.lower_bound(path);
  return first != files.end() &&
         std::mismatch(path.begin(), path.end(), first->begin(), first->end()).first == path.end();
}

// Builds may go by the folder's name.
OwnTree::OwnTree(const Repository& users) : users_(users), root_(fs::canonical(parent_.path())) {
  root_ /= users.root().has_filename() ? users.root().filename() : "tree";
}

void OwnTree::check_out(const std::string& commit, bool clean) try {
  tracked_.clear();
  check_out_from(git_folder_of(users_.root()), "", commit, clean);
} catch (const fs::filesystem_error& error) {
  fail("cannot check out {}: {}", short_id(commit), error.what());
}

// NOLINTNEXTLINE(misc-no-recursion): submodules nest as deeply as the user's do.
void OwnTree::check_out_from(const fs::path& source, const fs::path& folder, const std::string& commit,
                             bool clean) {
  const fs::path tree = root_ / folder;
  if (!fs::exists(tree / ".git")) borrow_objects(source, tree);
  if (!folder.empty() && !ask(tree, {"cat-file", "-e", commit}).succeeded())
    fail(
        "the submodule {} lacks its commit {}; run `git fetch --tags` in it, with `--unshallow` if it is shallow",
        folder.string(), short_id(commit));
  std::map<fs::path, std::string> links;
  std::vector<fs::path> symbolic_links;
  for (const std::string& entry : items_in(run(tree, {"ls-tree", "-r", "-z", commit}), '\0')) {
    const std::size_t tab = entry.find('\t');
    const fs::path file = folder / entry.substr(tab + 1);
    tracked_.insert(file);
    if (entry.starts_with(mode_of_symbolic_link)) symbolic_links.push_back(root_ / file);
    if (entry.starts_with(mode_of_submodule)) links[file] = split(entry.substr(0, tab), ' ').back();
  }
  // Git would leave the files of one that this commit lacks.
  for (const std::string& entry : items_in(run(tree, {"ls-files", "--stage", "-z"}), '\0')) {
    const fs::path file = folder / entry.substr(entry.find('\t') + 1);
    if (entry.starts_with(mode_of_submodule) && !links.contains(file)) fs::remove_all(root_ / file);
  }
  const FinishedTool done =
      ask(tree, {"checkout", "--quiet", "--force", "--detach", "--no-recurse-submodules", commit, "--"});
  // It can succeed without the files whose content it lacks.
  if (!done.succeeded() || !run(tree, {"ls-files", "--deleted"}).empty())
    fail("{}{}", done.complaint("git checkout", std::chrono::minutes(30)),
         ask_source(source, {"config", "--get-regexp", "promisor|partialclone"}).empty()
             ? ""
             : "\nThis clone is partial. Run `git fetch --refetch --no-filter`");
  if (clean) run(tree, {"clean", "-ffdxq"});
  // A build would write through one that leads into the user's tree.
  for (const fs::path& link : symbolic_links) {
    std::error_code no_link;
    const fs::path target = fs::read_symlink(link, no_link);
    if (no_link || !target.is_absolute()) continue;
    if (const fs::path named = target.lexically_relative(users_.root()); !named.native().starts_with("..")) {
      fs::remove(link);
      fs::create_symlink(root_ / named, link);
    }
  }
  for (const auto& [place, id] : links) {
    if (const std::optional<fs::path> own = source_of_submodule(source, folder, place))
      check_out_from(*own, place, id, clean);
  }
}

// Nothing if the user has never had it.
std::optional<fs::path> OwnTree::source_of_submodule(const fs::path& source, const fs::path& folder,
                                                     const fs::path& place) const {
  if (fs::exists(users_.root() / place / ".git")) return git_folder_of(users_.root() / place);
  // It has moved or gone since, and git keeps it by its name.
  constexpr std::string_view prefix = "submodule.";
  const std::string ending = ".path\n" + (folder.empty() ? place : place.lexically_relative(folder)).string();
  for (const std::string& entry :
       items_in(ask(root_ / folder, {"config", "-z", "--file", ".gitmodules", "--list"}).output, '\0')) {
    if (!entry.starts_with(prefix) || !entry.ends_with(ending)) continue;
    const fs::path kept =
        source / "modules" / entry.substr(prefix.size(), entry.size() - prefix.size() - ending.size());
    if (fs::exists(kept / "objects")) return kept;
  }
  return std::nullopt;
}

}  // namespace heapsoak::git
