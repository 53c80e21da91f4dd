#pragma once

#include "supervisor/process/event_loop.hpp"
#include "supervisor/process/launch.hpp"
#include "supervisor/process/runaway_brake.hpp"

namespace heapsoak {

// Keeps a process's size and peak current, and holds them against its limit. A watcher does the latter
// itself, and for Node they are about linear memory.
class MemoryGuard {
 public:
  // Why the process must be stopped, as a clause that follows "the process".
  using Excess = std::optional<std::string>;

  MemoryGuard(const Launch& launch, Sample& latest);

  void attach(pid_t pid);
  void detach() { status_ = {}; }
  void keep_in(Sample& latest) { latest_ = &latest; }

  // Takes what the process says of itself.
  Excess note(std::int64_t size, std::int64_t peak);
  // Asks the kernel. The purge and the teardown come after the last sample, so they count only for the limit.
  Excess look(bool tearing_down);
  void note_death(const ChildExit& exit);

  std::int64_t limit() const { return limit_; }
  // A peak under the limit of its time is not held against a lower one.
  void set_limit(std::uint64_t bytes);
  // For a RunawayBrake. Nothing unless the kernel's figure is what counts.
  std::optional<RunawayBrake::Subject> subject(pid_t pid) const;
  std::int64_t room() const { return limit_ - latest_->resident_bytes.value_or(0); }

 private:
  Excess note_node(std::int64_t resident);

  protocol::Peer peer_;
  std::int64_t limit_;
  std::int64_t excused_peak_ = 0;
  Sample* latest_;
  Descriptor status_;
};

}  // namespace heapsoak
