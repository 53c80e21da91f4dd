#include "recorder/trace_files.hpp"

#include <fcntl.h>

#include "base/error.hpp"
#include "base/log.hpp"
#include "trace/names.hpp"

namespace heapsoak::recorder {
namespace {

// False if there is nothing to lose.
bool set_aside(const fs::path& file) {
  std::error_code error;
  if (!fs::is_regular_file(fs::symlink_status(file, error)) || fs::is_empty(file, error)) return false;
  fs::rename(file, file.native() + ".old", error);
  if (error) fail("cannot rename the earlier {}: {}", file.string(), error.message());
  return true;
}

}  // namespace

TraceFiles::TraceFiles(fs::path first) : first_path_(std::move(first)) {
  std::size_t earlier = 0;
  while (set_aside(trace::path_of_process(first_path_, earlier))) ++earlier;
  if (earlier > 0) log::info(fmt::format("The earlier {0} is now {0}.old.", first_path_.string()));
  first_ = open_next();
}

TraceFiles::Opened TraceFiles::open_next() {
  const fs::path path = trace::path_of_process(first_path_, opened_++);
  set_aside(path);
  Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file) fail_errno("{}: cannot write", path.string());
  return {path, trace::Writer(std::move(file), path, trace::Origin::record)};
}

}  // namespace heapsoak::recorder
