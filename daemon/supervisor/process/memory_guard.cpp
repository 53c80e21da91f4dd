#include "supervisor/process/memory_guard.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include "base/proc.hpp"
#include "base/process.hpp"

namespace heapsoak {
namespace {

// What Node may take for itself, on top of the limit on linear memory.
constexpr std::int64_t node_allowance = 512 * mib;

std::string size_of(std::int64_t bytes) { return format_bytes(static_cast<double>(bytes)); }

}  // namespace

MemoryGuard::MemoryGuard(const Launch& launch, Sample& latest)
    : peer_(launch.peer), limit_(static_cast<std::int64_t>(launch.memory_limit)), latest_(&latest) {}

void MemoryGuard::attach(pid_t pid) {
  if (peer_ == protocol::Peer::watcher) return;
  status_ = Descriptor(::open(fmt::format("/proc/{}/status", pid).c_str(), O_RDONLY | O_CLOEXEC));
}

MemoryGuard::Excess MemoryGuard::note(std::int64_t size, std::int64_t peak) {
  peak = std::max({peak, size, latest_->peak_resident_bytes.value_or(0)});
  latest_->resident_bytes = size;
  latest_->peak_resident_bytes = peak;
  if (peak <= excused_peak_) peak = size;
  if (peak <= limit_ || peer_ == protocol::Peer::watcher) return std::nullopt;
  return fmt::format("reached {} and was stopped at its memory limit of {}", size_of(peak), size_of(limit_));
}

void MemoryGuard::set_limit(std::uint64_t bytes) {
  excused_peak_ = std::max(excused_peak_, std::min(limit_, latest_->peak_resident_bytes.value_or(0)));
  limit_ = static_cast<std::int64_t>(bytes);
}

std::optional<RunawayBrake::Subject> MemoryGuard::subject(pid_t pid) const {
  if (!status_ || peer_ != protocol::Peer::worker) return std::nullopt;
  return RunawayBrake::Subject{pid, status_.get(), std::max(limit_, excused_peak_)};
}

MemoryGuard::Excess MemoryGuard::note_node(std::int64_t resident) {
  latest_->node_resident_bytes = resident;
  if (resident <= limit_ + node_allowance) return std::nullopt;
  return fmt::format("was stopped when Node itself reached {}, which is {} over the memory limit,",
                     size_of(resident), size_of(resident - limit_));
}

MemoryGuard::Excess MemoryGuard::look(bool tearing_down) {
  const std::optional<MemoryStatus> memory = read_memory_status(status_.get());
  if (!memory) return std::nullopt;
  if (peer_ == protocol::Peer::node) return note_node(memory->resident);
  if (tearing_down && memory->resident <= limit_) return std::nullopt;
  return note(memory->resident, memory->peak_resident);
}

// The kernel's figure covers the moments since the last look, but starts out at the parent's.
void MemoryGuard::note_death(const ChildExit& exit) {
  if (peer_ != protocol::Peer::worker || exit.peak_resident_bytes <= own_peak_resident_bytes()) return;
  latest_->peak_resident_bytes = std::max(exit.peak_resident_bytes, latest_->peak_resident_bytes.value_or(0));
}

}  // namespace heapsoak
