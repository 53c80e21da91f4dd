#pragma once

#include "base/protocol.hpp"
#include "record/watch_order.hpp"

namespace heapsoak {

class TreeCounts;

// What a watcher tells the supervisor about: a program that it has started, or a process that it only reads.
class Subject {
 public:
  // What takes long to read is left out while that would take too large a share of the time.
  enum class Depth { as_affordable, in_full };

  virtual ~Subject() = default;

  // `tend` is due when one of these is readable, and after `patience` at the latest.
  virtual std::vector<int> descriptors() const = 0;
  virtual Duration patience() const = 0;
  virtual void tend() = 0;
  // Call it beside `tend` until it gives true.
  virtual bool stop() = 0;

  // The run is over. It ends at once if its program has yet to be started.
  virtual void give_up_start() {}

  virtual bool is_ready() const = 0;
  virtual const std::optional<ProcessEnd>& end() const = 0;
  // Since it was ready.
  virtual std::int64_t age_ms() const = 0;
  virtual void set_memory_limit(std::uint64_t) {}

  // Nothing if it has ended, or if even the rest is too dear just now.
  virtual std::optional<Sample> sample(Depth depth) = 0;
  // Those of its programs at the last sample, if it has several.
  virtual std::vector<protocol::GroupSample> group_samples(const Sample& whole) = 0;
  // Its counts now, with its memory as last read.
  virtual protocol::TurnDone reading() = 0;
  // The first one of its container, or 0.
  virtual pid_t container_process() const { return 0; }
  // Null without a probe.
  virtual TreeCounts* counts() { return nullptr; }
  // Naming sites takes time, so they are renewed only now and then, unless `is_last`.
  virtual WatchNews news(bool is_last) = 0;
};

}  // namespace heapsoak
