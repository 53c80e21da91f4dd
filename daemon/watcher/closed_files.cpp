#include "watcher/closed_files.hpp"

#include <fmt/format.h>

namespace heapsoak {
namespace {

constexpr std::size_t most_closed_files = 2048;

}  // namespace

void ClosedFiles::note(pid_t process, const probe::WrittenFiles::Entry& written) {
  const std::string name(written.path.data(), ::strnlen(written.path.data(), written.path.size()));
  std::error_code gone;
  fs::path path = name;
  if (written.folder == probe::WrittenFiles::shared_memory_folder) {
    path = "/dev/shm" / path.relative_path();
  } else if (path.is_relative()) {
    path = fs::read_symlink(written.folder == probe::WrittenFiles::working_folder
                                ? fmt::format("/proc/{}/cwd", process)
                                : fmt::format("/proc/{}/fd/{}", process, written.folder),
                            gone) /
           path;
  }
  path = path.lexically_normal();
  if (gone || !is_sampled(path) || paths_.contains(path) || !Census::is_memory_file(within_root(path)))
    return;
  paths_.insert(path);
  if (paths_.size() <= most_closed_files) return;
  std::erase_if(paths_, [&](const std::string& each) { return !Census::is_memory_file(within_root(each)); });
  if (paths_.size() < most_closed_files * 3 / 4) return;
  weight_ *= 2;
  std::erase_if(paths_, [&](const std::string& each) { return !is_sampled(each); });
}

void ClosedFiles::add_to(Census& census) {
  std::erase_if(paths_, [&](const std::string& each) {
    return !census.add_closed_file(within_root(each), each, static_cast<std::int64_t>(weight_));
  });
}

}  // namespace heapsoak
