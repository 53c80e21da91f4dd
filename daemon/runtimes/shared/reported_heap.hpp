#pragma once

#include "runtimes/heap_gauge.hpp"

namespace heapsoak::runtimes {

// For a runtime that has an agent in `inside/`, which answers through the probe.
class ReportedHeap : public HeapGauge {
 public:
  // `silence` says what the agent needs. `spare_bytes` is what the runtime maps beside the heap that it
  // reports.
  ReportedHeap(std::string_view silence, std::int64_t spare_bytes)
      : silence_(silence), spare_bytes_(spare_bytes) {}

  HeapReading read(const RuntimeProcess& process) override;
  void ask_to_collect(const RuntimeProcess& process) override;

 private:
  std::string_view silence_;
  std::int64_t spare_bytes_;
  std::array<std::uint32_t, decltype(probe::RuntimeReport::heaps)().size()> answers_{};
};

}  // namespace heapsoak::runtimes
