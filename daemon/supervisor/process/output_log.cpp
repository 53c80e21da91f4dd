#include "supervisor/process/output_log.hpp"

#include <fcntl.h>
#include "base/paths.hpp"

namespace heapsoak {
OutputLog::OutputLog(fs::path file) : file_(std::move(file)) {
  std::error_code error;
  fs::create_directories(file_.parent_path(), error);
  append("");
  bytes_ = fs::is_regular_file(file_, error) ? fs::file_size(file_, error) : 0;
}

void OutputLog::append(std::string_view bytes) {
  if (bytes_ + bytes.size() > most_bytes) {
    std::error_code ignored;
    fs::rename(file_, file_.string() + ".1", ignored);
    bytes_ = 0;
  }
  const Descriptor file(::open(file_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (file && write_all(file.get(), bytes)) bytes_ += bytes.size();
}

std::string log_name(std::string_view workload, std::string_view allocator, bool twin) {
  return file_stem_of_cell(workload, allocator) + (twin ? ".twin.log" : ".log");
}

}  // namespace heapsoak
