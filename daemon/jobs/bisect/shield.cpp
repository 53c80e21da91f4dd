#include "jobs/bisect/shield.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/process.hpp"
#include "base/text.hpp"
#include "config/kinds/relocation.hpp"

namespace heapsoak::bisect {
namespace {

using namespace std::string_view_literals;

// Not every file: in a program, /app or /src may as well be a route, and in a Dockerfile it is the image's.
constexpr std::array build_file_endings{"akefile"sv,        ".mk"sv,
                                        "akefile.am"sv,     "akefile.in"sv,
                                        "CMakeLists.txt"sv, "Presets.json"sv,
                                        ".cmake"sv,         "meson.build"sv,
                                        ".ninja"sv,         "configure"sv,
                                        "configure.ac"sv,   ".sh"sv,
                                        ".gradle"sv,        ".gradle.kts"sv,
                                        "pom.xml"sv,        "package.json"sv,
                                        "tsconfig.json"sv,  "setup.py"sv,
                                        "setup.cfg"sv,      "pyproject.toml"sv,
                                        "Cargo.toml"sv,     ".cargo/config.toml"sv,
                                        "go.mod"sv,         "go.work"sv,
                                        "Gemfile"sv};

// The folder of its own tree is mounted first, so that it stays writable inside the user's.
constexpr const char* script_of_mounts =
    R"(mount --bind "$1" "$1" && mount --rbind "$0" "$0" && mount -o remount,bind,ro "$0" && shift && exec "$@")";

}  // namespace

void move_environment(const fs::path& users, const git::OwnTree& own, const std::set<fs::path>& committed) {
  for (const std::string& line : environment_with({})) {
    const std::size_t sign = line.find('=');
    const std::string name = line.substr(0, sign);
    if (name == "TMPDIR" || line.find(users.native()) == std::string::npos) continue;
    std::vector<std::string> entries = split(line.substr(sign + 1), ':');
    for (std::string& entry : entries) {
      const std::optional<fs::path> inside =
          entry.starts_with('/') ? relative_to(users, entry) : std::nullopt;
      if (!inside || *inside == "." || git::has_path(committed, *inside))
        entry = with_root(entry, users, own.root());
    }
    ::setenv(name.c_str(), join(entries, ":").c_str(), 1);
  }
}

void move_paths_in(const fs::path& script, const fs::path& users, const git::OwnTree& own) {
  std::error_code missing;
  if (!fs::is_regular_file(script, missing) || fs::canonical(script) != script.lexically_normal() ||
      fs::file_size(script) > longest_script)
    return;
  const std::string text = read_file(script, longest_script);
  const std::string moved = with_root(text, users, own.root());
  if (moved == text || text.find('\0') != std::string::npos) return;
  const fs::perms rights = fs::status(script).permissions();
  replace_file(script, moved);
  fs::permissions(script, rights);
}

void move_paths_in_build_files(const fs::path& users, const git::OwnTree& own) {
  for (const fs::path& file : own.tracked()) {
    if (std::ranges::any_of(build_file_endings,
                            [&](std::string_view ending) { return file.native().ends_with(ending); }))
      move_paths_in(own.root() / file, users, own);
  }
}

git::Words with_read_only(const fs::path& users, const git::OwnTree& own, const std::string& build) {
  git::Words words{"/usr/bin/env", "unshare",        "--mount", "/bin/sh",
                   "-c",           script_of_mounts, users,     own.root().parent_path()};
  if (::geteuid() != 0) {
    // These need more users than the one of a user's own namespace.
    if (std::ranges::any_of(path_like_words(build), [](const fs::path& word) {
          return word.filename() == "sudo" || word.filename() == "podman";
        }))
      return {};
    words.insert(words.begin() + 2, "--map-root-user");
    words.insert(words.end(), {"unshare", fmt::format("--map-user={}", ::geteuid()),
                               fmt::format("--map-group={}", ::getegid())});
  }
  git::Words trial = words;
  trial.emplace_back("true");
  return run_tool(trial, std::chrono::minutes(1)).succeeded() ? words : git::Words{};
}

}  // namespace heapsoak::bisect
