#pragma once

#include <sys/types.h>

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

}  // namespace heapsoak
