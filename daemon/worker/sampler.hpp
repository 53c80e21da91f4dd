#pragma once

#include "probe/resident_account.hpp"
#include "worker/call_loop.hpp"
#include "worker/call_times.hpp"

namespace heapsoak::worker {

// Measures this process between calls.
class Sampler {
 public:
  // `counter` is null unless the process counts.
  Sampler(const ServingAllocator& allocator, const Counter* counter, std::span<Lane> lanes);

  void before_module_loads();
  void before_first_call();
  // What `work` allocates is live, but in no count, as with the first set-up.
  template <typename Work>
  void uncounted(const Work& work) {
    const HeapTotals before = counter_ != nullptr ? counter_->totals() : HeapTotals{};
    work();
    if (counter_ != nullptr) leave_out_since(before);
  }
  void add_running_time(Duration time) { running_ += time; }
  void set_table_bytes(std::int64_t bytes) { account_.set_table_bytes(bytes); }

  // The figures that cost a few microseconds.
  protocol::TurnDone reading() const;
  // All figures. The allocator's own statistics are left out while they would take over 2% of the time.
  Sample sample();
  Sample sample_at_any_cost();
  void send_checkpoint();

 private:
  struct Faults {
    std::int64_t minor = 0;
    std::int64_t major = 0;
  };

  Faults faults() const;
  void leave_out_since(const HeapTotals& before);
  void add_counts(protocol::TurnDone& done) const;
  void add_low_point(Sample& sample);
  void add_times(Sample& sample);

  ServingAllocator allocator_;
  const Counter* counter_;
  std::span<Lane> lanes_;
  ResidentAccount account_;
  int status_descriptor_;
  protocol::Checkpoint& checkpoint_;
  CallTimes& call_times_;
  Faults faults_at_start_;
  Figure abandoned_blocks_;
  HeapTotals heap_at_start_;
  std::int64_t settled_bytes_ = 0;  // at the last sample
  Duration running_{};
  Duration next_statistics_{};  // in running time
};

}  // namespace heapsoak::worker
