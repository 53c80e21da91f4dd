#include "base/living_thread.hpp"

#include <fmt/core.h>

#include <cstdlib>

#include "base/files.hpp"

namespace heapsoak {

pid_t living_thread_of(pid_t process) {
  const auto has_memory = [](const fs::path& folder) {
    return !try_read_file(folder / "statm").value_or("0 ").starts_with("0 ");
  };
  const fs::path own = fmt::format("/proc/{}", process);
  if (has_memory(own)) return process;
  std::error_code gone;
  for (fs::directory_iterator task(own / "task", gone); !gone && task != fs::directory_iterator();
       task.increment(gone)) {
    if (has_memory(task->path())) return std::atoi(task->path().filename().c_str());
  }
  return process;
}

}  // namespace heapsoak
