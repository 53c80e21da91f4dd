#include "jobs/run_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.hpp"
#include "store/run_reader.hpp"

namespace heapsoak {
namespace {

[[noreturn]] void refuse_to_overwrite(const std::string& folder) {
  fail("{} already holds a run; choose another folder with --out, or go on with a soak with --resume",
       folder);
}

fs::path target_of(const fs::path& link) {
  std::error_code missing;
  return fs::read_symlink(link, missing);
}

fs::path make_new_folder(const fs::path& runs, std::string time) {
  make_folder(runs);
  // CI artifact stores refuse colons.
  std::ranges::replace(time, ':', '-');
  std::string name = time;
  for (int attempt = 2; ::mkdir((runs / name).c_str(), 0777) != 0; ++attempt) {
    if (errno != EEXIST) fail_errno("cannot create {}", (runs / name).string());
    name = fmt::format("{}-{}", time, attempt);
  }
  // A file system without links loses only the link.
  const fs::path draft = runs / fmt::format(".latest-{}", ::getpid());
  if (::symlink(name.c_str(), draft.c_str()) == 0 &&
      ::rename(draft.c_str(), (runs / "latest").c_str()) != 0) {
    ::unlink(draft.c_str());
  }
  return runs / name;
}

}  // namespace

void make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) fail("cannot create the folder {}: {}", folder.string(), error.message());
}

Descriptor RunFolder::lock(const fs::path& folder) {
  Descriptor opened(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!opened) fail_errno("cannot open {}", folder.string());
  if (::flock(opened.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    fail("{} is in use by another heapsoak", folder.string());
  return opened;
}

void RunFolder::link_from(const fs::path& link) const {
  std::error_code error;
  if (link.has_parent_path()) make_folder(link.parent_path());
  if (fs::is_symlink(link) || fs::is_directory(link)) fs::remove(link, error);
  fs::create_directory_symlink(fs::relative(path_, fs::absolute(link).parent_path()), link, error);
  if (error) fail("--out: with --history, {} is to be a link to the run: {}", link.string(), error.message());
}

void RunFolder::remove_run(const std::vector<std::string>& logs) const {
  std::error_code ignored;
  fs::remove(path_ / "run.db", ignored);
  for (const std::string& log : logs) fs::remove(path_ / "logs" / log, ignored);
  for (const fs::path& folder : {path_ / "logs", path_}) ::rmdir(folder.c_str());
  const fs::path latest = path_.parent_path() / "latest";
  if (target_of(latest) != path_.filename()) return;
  fs::remove(latest, ignored);
  if (!latest_before_.empty()) fs::create_directory_symlink(latest_before_, latest, ignored);
}

void RunFolder::check(const std::optional<std::string>& asked_for, bool may_resume) {
  if (!asked_for) return;
  if (asked_for->empty()) fail("--out: the path is empty");
  if (!holds_run(*asked_for)) return;
  if (!may_resume) refuse_to_overwrite(*asked_for);
  lock(*asked_for);
}

RunFolder::RunFolder(const std::optional<std::string>& asked_for, bool may_resume,
                     const std::string& started_at, const fs::path& parent)
    : latest_before_(asked_for ? fs::path() : target_of(parent / "latest")),
      path_(asked_for ? fs::path(*asked_for) : make_new_folder(parent, started_at)) {
  make_folder(path_);
  lock_ = lock(path_);
  if (holds_run(path_) && !may_resume) refuse_to_overwrite(path_);
}

}  // namespace heapsoak
