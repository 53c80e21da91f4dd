#pragma once

#include <sys/types.h>

#include "base/files.hpp"

// What a process in a container knows by other names than heapsoak does.
namespace heapsoak {

// The id that it has for itself, or 0 if it has gone.
pid_t inner_id_of(pid_t pid);

fs::path root_of(pid_t pid);

// A file as those see it whose root is the given folder: no link leads out of that.
class FileInRoot {
 public:
  FileInRoot(const fs::path& root, const fs::path& path);

  explicit operator bool() const { return static_cast<bool>(file_); }
  // It opens the file while this lives.
  fs::path path() const;

 private:
  Descriptor file_;
};

}  // namespace heapsoak
