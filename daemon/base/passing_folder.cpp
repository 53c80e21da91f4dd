#include "base/passing_folder.hpp"

#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/process.hpp"
#include "base/spawn.hpp"

namespace heapsoak {
namespace {

// After a kill, programs may be writing there for another moment.
constexpr const char* removal_script =
    R"(PATH=$PATH:/usr/bin:/bin; read -r _; rm -rf -- "$0" || { sleep 1; chmod -R u+rwx -- "$0"; rm -rf -- "$0"; })";

}  // namespace

PassingFolder::PassingFolder(Access access, const fs::path& parent) {
  std::string name = fs::absolute(parent) / "heapsoak-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) fail_errno("cannot create {}", name);
  Pipe pipe;
  remover_ = start_detached({"/bin/sh", "-c", removal_script, name}, pipe.read.get(), -1, -1);
  lifeline_ = std::move(pipe.write);
  path_ = access == Access::shared ? fs::path(name) / "dir" : fs::path(name);
  fs::create_directory(path_);
  // Root's programs may change their user, as a database has to.
  const mode_t for_others = ::geteuid() == 0 ? S_ISVTX | 033 : 011;
  ::chmod(path_.c_str(), access == Access::shared ? 0777 : S_IRWXU | for_others);
}

PassingFolder::~PassingFolder() {
  // A fork of this process may have the pipe too.
  write_all(lifeline_.get(), "\n");
  ::waitpid(remover_, nullptr, 0);
}

}  // namespace heapsoak
