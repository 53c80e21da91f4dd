#pragma once

#include <sys/types.h>

#include <vector>

#include "base/files.hpp"

namespace heapsoak {

// A new, empty folder. It is removed with all that it holds when this is destroyed or its process dies.
class PassingFolder {
 public:
  enum class Access {
    by_name,  // other users can open what is in it, as far as that lets them
    shared,   // they can only come to it through a mount, and may then write in it
  };

  explicit PassingFolder(Access access, const fs::path& parent = fs::temp_directory_path());
  PassingFolder(const PassingFolder&) = delete;
  ~PassingFolder();

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
  Descriptor lifeline_;
  pid_t remover_ = 0;
};

// In a session of its own, so that it outlives its parent, and with no descriptors but its first three. -1
// stands for /dev/null. Throws an Error if it cannot be started.
pid_t start_detached(const std::vector<std::string>& words, int input, int output);

}  // namespace heapsoak
