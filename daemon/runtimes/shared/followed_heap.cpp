#include "runtimes/shared/followed_heap.hpp"

#include <algorithm>
#include <utility>

#include "base/units.hpp"

namespace heapsoak::runtimes {
namespace {

// Where references are counted, a smaller rise is not worth a collection.
constexpr std::int64_t unsuspected_rise = 64 * kib;
// With more in common with its forks, a collection that writes to every object would itself make it grow.
constexpr std::int64_t most_shared_with_forks = 16 * mib;

}  // namespace

void FollowedHeap::take(const Collected& collected, Duration age) {
  read_at_ = age;
  latest_ = collected;
  ++readings_;
}

// The last one stands until the cleaners of a new collection have run.
Figure FollowedHeap::floor_after(Figure collections, Duration age, std::int64_t malloc_bytes) {
  if (std::exchange(collections_, collections) != collections) {
    lowest_ = malloc_bytes;
    clean_at_ = age + CollectionPace::time_to_clean_up;
  }
  lowest_ = std::min(lowest_, malloc_bytes);
  if (age >= clean_at_) floor_ = lowest_;
  return collections ? floor_.value_or(lowest_) : malloc_bytes;
}

// A figure that stands still while the runtime takes more pages is an old one, and no level heap. Those pages
// may hold anything, so they count as used.
void FollowedHeap::add_untold_growth(HeapReading& reading, Figure room_bytes) {
  if (std::exchange(told_used_bytes_, reading.used_bytes) != reading.used_bytes || reading.collected)
    room_when_told_ = room_bytes;
  if (!reading.used_bytes || !room_bytes || !room_when_told_) return;
  const std::int64_t untold = std::max<std::int64_t>(0, *room_bytes - *room_when_told_);
  reading.used_bytes += untold;
  reading.most_room_bytes += untold;
}

void FollowedHeap::follow_demand(RuntimeProcess process, bool has_collected) {
  if (has_collected && std::exchange(is_demand_made_, false) && owes_collection()) --*demanded_;
  process.is_urgent = true;
  if (owes_collection() && (!is_demand_made_ || !latest_)) gauge_->ask_to_collect(process);
  is_demand_made_ = is_demand_made_ || owes_collection();
}

void FollowedHeap::look(const RuntimeProcess& process, Duration age, std::int64_t malloc_bytes,
                        Sample& figures) {
  HeapReading reading = gauge_->read(process);
  if (reading.may_be_stale && !runtime_.counts_references)
    add_untold_growth(reading, figures.runtime_room_bytes);
  const std::int64_t all_bytes = reading.used_bytes.value_or(0) + malloc_bytes;
  if (reading.collected) {
    take(*reading.collected, age);
    pace_.note_collection(age, reading.collected->cost);
    bytes_when_collected_ = all_bytes;
    unanswered_since_.reset();
    is_held_back_ = false;
  }
  if (demanded_) follow_demand(process, reading.collected.has_value());
  const bool may_collect =
      process.is_ours && !demanded_ &&
      (!runtime_.counts_references || figures.fork_shared_bytes.value_or(0) <= most_shared_with_forks);
  const bool is_suspect = !runtime_.counts_references || all_bytes > bytes_when_collected_ + unsuspected_rise;
  const CollectionPace::Step step = pace_.next(
      {age, figures.resident_bytes.value_or(0), malloc_bytes - reading.known_malloc_bytes,
       figures.descriptors.value_or(0), reading.collections && reading.collections != collections_});
  is_held_back_ = is_held_back_ || step == CollectionPace::Step::hold_back;
  if (step == CollectionPace::Step::collect && may_collect && is_suspect) {
    gauge_->ask_to_collect(process);
    unanswered_since_ = unanswered_since_.value_or(age);
  }
  // A rise waits for the collection that can tell it from garbage, unless none will come.
  const bool awaits_collection = is_suspect && may_collect && !is_held_back_ &&
                                 age - unanswered_since_.value_or(age) < pace_.interval_at(age);
  // A figure that was not read anew would look like a level heap.
  const bool is_news =
      !latest_ || reading.used_bytes != latest_->live_bytes || age - read_at_ >= pace_.interval_at(age);
  if (runtime_.counts_references && reading.used_bytes && !reading.collected && !awaits_collection && is_news)
    take({.live_bytes = *reading.used_bytes}, age);

  unread_because_ = reading.unread_because;
  if (reading.most_room_bytes) most_room_ = std::max(most_room_.value_or(0), *reading.most_room_bytes);
  figures.runtime_room_bytes = most_room_ && figures.runtime_room_bytes
                                   ? Figure(std::min(*most_room_, *figures.runtime_room_bytes))
                                   : Figure();
  figures.runtime_used_bytes = reading.used_bytes;
  figures.runtime_heap_limit_bytes = reading.limit_bytes;
  figures.class_metadata_limit_bytes = reading.class_metadata_limit_bytes;
  figures.runtime_collections = reading.collections;
  figures.collected_malloc_bytes = floor_after(reading.collections, age, malloc_bytes);
  figures.goroutines = reading.goroutines;
  if (!latest_) return;
  figures.runtime_readings = readings_;
  figures.runtime_heap_bytes = latest_->live_bytes;
  figures.runtime_external_bytes = latest_->external_bytes;
  figures.class_metadata_bytes = latest_->class_metadata_bytes;
}

}  // namespace heapsoak::runtimes
