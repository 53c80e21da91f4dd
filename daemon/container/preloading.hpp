#pragma once

#include "container/container.hpp"

namespace heapsoak::container {

// Nothing if a program can start with these variables. Otherwise what the loader says.
std::optional<std::string> failure_to_load(const Container& container, Variables variables);

// A library of the host's, to be preloaded in a container.
class GuestLibrary {
 public:
  explicit GuestLibrary(const fs::path& library);

  // It, and those that it needs but for the C library.
  const std::vector<Mount>& mounts() const { return mounts_; }
  const fs::path& path_inside() const { return mounts_.front().target; }

  // Adds to LD_LIBRARY_PATH in `variables`, which preload it, the folders of those libraries that the image
  // lacks or has too old. Gives what the loader says if even that is not enough.
  std::optional<std::string> supply_needs(const Container& container, Variables& variables) const;

 private:
  std::vector<Mount> mounts_;
};

}  // namespace heapsoak::container
