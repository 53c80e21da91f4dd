#include "supervisor/process/output_log.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <cctype>

namespace heapsoak {
namespace {

// A name that had to be changed gets a hash of the original.
std::string safe_name(std::string_view name) {
  std::string safe(name.substr(0, 64));
  for (char& letter : safe) {
    if (std::isalnum(static_cast<unsigned char>(letter)) == 0 && letter != '-') letter = '_';
  }
  return safe == name ? safe
                      : fmt::format("{}+{:08x}", safe, std::hash<std::string_view>()(name) & 0xFFFFFFFF);
}

}  // namespace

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
  return fmt::format("{}.{}{}.log", safe_name(workload), safe_name(allocator), twin ? ".twin" : "");
}

}  // namespace heapsoak
