#pragma once

#include "runtimes/heap_gauge.hpp"
#include "runtimes/known_runtime.hpp"
#include "runtimes/shared/collection_pace.hpp"

namespace heapsoak::runtimes {

// The heap of one process over its life: it takes the readings, and asks for the collections.
class FollowedHeap {
 public:
  FollowedHeap(const KnownRuntime& runtime, std::unique_ptr<HeapGauge> gauge)
      : runtime_(runtime), gauge_(std::move(gauge)) {}

  // `figures` has the process's other figures, and gets the runtime's. Its `runtime_room_bytes` comes as all
  // that could be the runtime's. `age` is since the first look.
  void look(const RuntimeProcess& process, Duration age, std::int64_t malloc_bytes, Sample& figures);

  // From now on it is collected only on demand. Each look asks, until so many collections have answered.
  void demand(int collections) { demanded_ = collections; }
  bool owes_collection() const { return demanded_ > 0; }
  bool is_current() const { return runtime_.counts_references || !owes_collection(); }

  HeapGauge& gauge() const { return *gauge_; }
  const std::string& unread_because() const { return unread_because_; }

 private:
  void take(const Collected& collected, Duration age);
  void follow_demand(RuntimeProcess process, bool has_collected);
  void add_untold_growth(HeapReading& reading, Figure room_bytes);
  Figure floor_after(Figure collections, Duration age, std::int64_t malloc_bytes);

  const KnownRuntime& runtime_;
  std::unique_ptr<HeapGauge> gauge_;
  CollectionPace pace_;
  std::optional<Collected> latest_;
  std::int64_t readings_ = 0;
  Duration read_at_{};
  std::int64_t bytes_when_collected_ = 0;  // with those from malloc
  std::optional<Duration> unanswered_since_;
  std::optional<int> demanded_;
  bool is_demand_made_ = false;
  bool is_held_back_ = false;
  Figure most_room_;
  Figure told_used_bytes_;
  Figure room_when_told_;
  Figure collections_;
  std::int64_t lowest_ = INT64_MAX;
  Duration clean_at_{};
  Figure floor_;
  std::string unread_because_;
};

}  // namespace heapsoak::runtimes
