#pragma once

#include "trace/writer.hpp"

namespace heapsoak::recorder {

// Hands out the traces of one recording. Failures are Errors.
class TraceFiles {
 public:
  // Opens the first at once. The traces of an earlier recording get ".old" after their names.
  explicit TraceFiles(fs::path first);

  struct Opened {
    fs::path path;
    trace::Writer writer;
  };

  Opened take_first() { return std::move(*first_); }
  Opened open_next();

 private:
  fs::path first_path_;
  std::optional<Opened> first_;
  std::size_t opened_ = 0;
};

}  // namespace heapsoak::recorder
