#include "base/cgroups.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/text.hpp"

namespace heapsoak {
namespace {

std::vector<std::string> lines_of(const fs::path& file) {
  return split(try_read_file(file).value_or(""), '\n');
}

// mountinfo writes a space or a backslash in octal, as \040.
std::string unescaped(std::string text) {
  for (std::size_t at = text.find('\\'); at != std::string::npos; at = text.find('\\', at + 1))
    text.replace(at, 4, 1, static_cast<char>(std::strtol(text.substr(at + 1, 3).c_str(), nullptr, 8)));
  return text;
}

// A path from a namespace's root, such as /../../pod/app.
struct Way {
  std::ptrdiff_t up = 0;
  std::vector<fs::path> down;

  explicit Way(const fs::path& path) {
    for (const fs::path& step : path.relative_path()) {
      if (step == "..") {
        ++up;
      } else if (!step.empty()) {
        down.push_back(step);
      }
    }
  }
};

struct Membership {
  std::string controller;
  fs::path path;
};

// That in the hierarchy of version 1 which has one of the controllers, or else that in version 2.
std::optional<Membership> membership_in(const fs::path& file, const std::vector<std::string>& controllers) {
  std::optional<Membership> unified;
  for (const std::string& line : lines_of(file)) {
    const std::vector<std::string> fields = split(line, ':');
    if (fields.size() < 3) continue;
    // The path may have colons of its own.
    const fs::path path = line.substr(fields[0].size() + fields[1].size() + 2);
    if (fields[1].empty()) unified = {"", path};
    for (const std::string& each : split(fields[1], ',')) {
      if (std::ranges::count(controllers, each) > 0) return Membership{each, path};
    }
  }
  return unified;
}

// The folder, `depth` steps below `start`, under which `own` lists this process.
std::optional<fs::path> search_namespace(const fs::path& start, std::ptrdiff_t depth, const fs::path& own) {
  if (depth == 0) {
    const bool is_here =
        std::ranges::count(lines_of(start / own / "cgroup.procs"), std::to_string(::getpid())) > 0;
    return is_here ? std::optional(start) : std::nullopt;
  }
  std::error_code gone;
  for (fs::directory_iterator entry(start, gone); !gone && entry != fs::directory_iterator();
       entry.increment(gone)) {
    if (std::error_code ignored; !entry->is_directory(ignored)) continue;
    if (std::optional<fs::path> found = search_namespace(entry->path(), depth - 1, own)) return found;
  }
  return std::nullopt;
}

}  // namespace

std::vector<Cgroups::Mount> Cgroups::mounts_in(const fs::path& mountinfo, const fs::path& root) {
  std::vector<Mount> mounts;
  for (const std::string& line : lines_of(mountinfo)) {
    const std::vector<std::string> fields = split(line, ' ');
    // After it come the type, the source and the options.
    const auto dash = std::ranges::find(fields, "-");
    if (dash - fields.begin() < 6 || fields.end() - dash < 4) continue;
    const fs::path folder = root / fs::path(unescaped(fields[4])).relative_path();
    std::erase_if(mounts, [&](const Mount& covered) { return covered.folder == folder; });
    if (dash[1] == "cgroup") mounts.push_back({folder, unescaped(fields[3]), split(dash[3], ',')});
    if (dash[1] == "cgroup2") mounts.push_back({folder, unescaped(fields[3]), {""}});
  }
  return mounts;
}

// The kernel does not name the cgroups between a mount and the namespace's root, so that is searched for.
Cgroups::Cgroups(fs::path root)
    : root_(std::move(root)), mounts_(mounts_in(root_ / "proc/self/mountinfo", root_)) {
  for (Mount& mount : mounts_) {
    const Way top(mount.top);
    if (top.up == 0 || !top.down.empty()) continue;
    const std::optional<Membership> own = membership_in(root_ / "proc/self/cgroup", mount.options);
    if (!own || Way(own->path).up > 0) continue;
    if (const std::optional<fs::path> found =
            search_namespace(mount.folder, top.up, own->path.relative_path()))
      mount.to_namespace = found->lexically_relative(mount.folder);
  }
}

const Cgroups& Cgroups::of_this_system() {
  static const Cgroups cgroups("/");
  return cgroups;
}

Cgroups::Folders Cgroups::find(const std::vector<Mount>& mounts, const fs::path& path,
                               std::string_view controller) {
  const Way way(path);
  Folders longest;
  for (const Mount& mount : mounts) {
    const Way top(mount.top);
    std::vector<fs::path> steps = Way(mount.to_namespace).down;
    const auto [unmatched, rest] = std::ranges::mismatch(top.down, way.down);
    const bool is_below = way.up == top.up ? unmatched == top.down.end() : way.up < top.up && !steps.empty();
    if (!is_below || std::ranges::count(mount.options, controller) == 0) continue;
    steps.resize(top.up - way.up);
    steps.insert(steps.end(), rest, way.down.end());
    Folders folders{mount.folder};
    for (const fs::path& step : steps) folders.push_back(folders.back() / step);
    if (std::error_code none; folders.size() > longest.size() && fs::is_directory(folders.back(), none))
      longest = folders;
  }
  return longest;
}

Cgroups::Folders Cgroups::at(const fs::path& path, std::string_view controller) const {
  return find(mounts_, path, controller);
}

Cgroups::Folders Cgroups::of_process(const std::string& process, std::string_view controller) const {
  const fs::path entry = root_ / "proc" / process;
  const std::optional<Membership> member = membership_in(entry / "cgroup", {std::string(controller)});
  if (!member) return {};
  const Folders folders = at(member->path, member->controller);
  // A container has a mount of its own cgroup, if of none above that.
  return !folders.empty()
             ? folders
             : find(mounts_in(entry / "mountinfo", entry / "root"), member->path, member->controller);
}

}  // namespace heapsoak
