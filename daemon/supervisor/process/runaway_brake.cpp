#include "supervisor/process/runaway_brake.hpp"

#include <csignal>

#include "base/proc.hpp"

namespace heapsoak {

RunawayBrake::RunawayBrake(std::vector<Subject> subjects) : subjects_(std::move(subjects)) {
  if (subjects_.empty()) return;
  job_.lock();
  try {
    thread_ = std::thread([this] { watch(); });
  } catch (const std::system_error&) {
    // A machine that has no thread to spare still has the loop's own looks.
    job_.unlock();
  }
}

RunawayBrake::~RunawayBrake() {
  if (!thread_.joinable()) return;
  job_.unlock();
  thread_.join();
}

void RunawayBrake::watch() {
  while (!job_.try_lock_for(std::chrono::milliseconds(16))) {
    for (const Subject& subject : subjects_) {
      if (subject.rests_until > monotonic_now()) continue;
      const std::optional<MemoryStatus> memory = read_memory_status(subject.status);
      if (memory && memory->resident > subject.limit) ::kill(subject.pid, SIGSTOP);
    }
  }
  job_.unlock();
}

}  // namespace heapsoak
