#include "runtimes/shared/reported_heap.hpp"

#include <algorithm>
#include <utility>

namespace heapsoak::runtimes {

HeapReading ReportedHeap::read(const RuntimeProcess& process) {
  if (process.report == nullptr) return {.unread_because = "it tells that only to heapsoak's probe"};
  HeapReading reading{.may_be_stale = true};
  Collected collected;
  bool has_answer = false;
  std::int64_t committed = 0;
  std::optional<std::int64_t> least_headroom;
  for (std::size_t index = 0; index < answers_.size(); ++index) {
    const probe::RuntimeReport::Heap& heap = process.report->heaps.at(index);
    const std::uint32_t answered = heap.has_told ? heap.answered.load() : 0;
    has_answer |= std::exchange(answers_.at(index), answered) != answered && answered != 0;
    if (heap.collections > 0) reading.collections += heap.collections.load();
    if (!heap.has_told) continue;
    reading.used_bytes += heap.used_bytes.load();
    reading.known_malloc_bytes += heap.known_malloc_bytes;
    committed += heap.committed_bytes;
    const std::int64_t live = answered != 0 ? heap.live_bytes.load() : 0;
    if (heap.limit_bytes > 0)
      least_headroom = std::min(heap.limit_bytes - live, least_headroom.value_or(INT64_MAX));
    if (answered == 0) continue;
    collected.live_bytes += live;
    if (heap.external_bytes > 0) collected.external_bytes += heap.external_bytes.load();
    collected.cost += Duration(heap.collection_ns);
  }
  ++process.report->looks;
  if (has_answer) reading.collected = collected;
  if (!reading.used_bytes) return {.unread_because = std::string(silence_)};
  // Of several heaps, the first to be full ends the process.
  if (least_headroom) reading.limit_bytes = collected.live_bytes + *least_headroom;
  reading.most_room_bytes = committed + committed / 8 + spare_bytes_;
  return reading;
}

void ReportedHeap::ask_to_collect(const RuntimeProcess& process) {
  if (process.report == nullptr) return;
  process.report->is_in_experiment = process.is_urgent;
  ++process.report->collections_asked;
}

}  // namespace heapsoak::runtimes
