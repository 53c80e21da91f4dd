#pragma once

#include <map>
#include <optional>

#include "base/clock.hpp"
#include "base/sample.hpp"
#include "base/site_kind.hpp"
#include "inspect/memory_map.hpp"
#include "probe/runtime_report.hpp"
#include "sites/growth_ranking.hpp"

namespace heapsoak::runtimes {

// A process that has a runtime, in one look.
struct RuntimeProcess {
  pid_t pid = 0;
  pid_t thread = 0;  // a living one
  std::span<const MemoryArea> areas;
  MemoryArea code;         // of the runtime
  bool is_ours = false;    // heapsoak has started it, and so may do more than read
  bool is_urgent = false;  // a collection is waited for
  // These two need the probe.
  const probe::RuntimeReport* report = nullptr;
  std::optional<std::vector<AddressRange>> mapped_by_runtime;
};

// What a runtime's heap holds without garbage.
struct Collected {
  std::int64_t live_bytes = 0;
  Figure external_bytes;
  Figure class_metadata_bytes;
  Duration cost{};  // of having one more such collection
};

struct HeapReading {
  std::optional<Collected> collected;  // once for each collection
  Figure used_bytes;
  bool may_be_stale = false;  // the process gives its figures only when one of its threads can be borrowed
  Figure limit_bytes;
  Figure class_metadata_limit_bytes;
  Figure collections;
  Figure goroutines;
  std::int64_t known_malloc_bytes = 0;  // that its collector takes into account
  // Its own figures account for no more of its resident size than this, and the rest is judged by its size.
  Figure most_room_bytes;
  std::string unread_because;  // a clause
};

// The stacks of some processes in one look, by their keys.
struct RuntimeStacks {
  std::map<SiteKind, StackLevels> levels;
  std::map<std::uint64_t, std::vector<std::string>> frames;
};

// Reads the heap of one process by its runtime's own figures.
class HeapGauge {
 public:
  virtual ~HeapGauge() = default;

  virtual HeapReading read(const RuntimeProcess& process) = 0;
  // For a process that is ours. A later reading has the answer.
  virtual void ask_to_collect(const RuntimeProcess& process) = 0;
  // Of a heap that is not read: the bytes a second by which its collections are known to have left more.
  virtual double proven_growth() const { return 0; }
  virtual void add_stacks(pid_t /*thread*/, RuntimeStacks& /*stacks*/) {}
};

}  // namespace heapsoak::runtimes
