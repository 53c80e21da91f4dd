#pragma once

#include <sys/types.h>

#include "base/files.hpp"
#include "worker/runtime/problem.hpp"

namespace heapsoak::worker {

// A library's bytes in a sealed file in memory. Overwriting a loaded library crashes its process, even with
// the same bytes, so modules are loaded from these. One that names $ORIGIN would not find its libraries from
// a copy, and is left in place. Whoever seals a source has provided for that.
class PrivateCopy {
 public:
  // A source that is itself sealed needs no copying, unless `loaded` was made from it too: the loader would
  // know the file again, and hand back the module that it has. `source` must outlive this.
  bool make(const char* source, const PrivateCopy* loaded, Problem& problem);

  // It opens the copy for as long as this lives, and no other living copy has it.
  const char* name() const { return in_place_ != nullptr ? in_place_ : name_.data(); }
  bool has_source_of(const PrivateCopy& other) const { return source_ == other.source_; }

  // For a library that stays loaded: the name is never used again, and goes on opening it.
  void keep_for_good() { file_.release(); }

 private:
  Descriptor file_;
  const char* in_place_ = nullptr;
  std::pair<dev_t, ino_t> source_{};
  std::array<char, 32> name_{};
};

}  // namespace heapsoak::worker
