#include "runtimes/jvm/jvm_gauge.hpp"

#include <algorithm>
#include <utility>

#include "base/units.hpp"
#include "runtimes/jvm/attach.hpp"
#include "runtimes/jvm/counters.hpp"

namespace heapsoak::runtimes::jvm {
namespace {

// Beside its heap and its classes, a JVM sets aside this much for its collector's tables and compiled code.
constexpr double tables_per_heap_byte = 0.15;
constexpr std::int64_t room_for_code = 256 * mib;
// At most. The collector runs when classes pile up.
constexpr std::int64_t malloc_bytes_per_class = 4 * kib;
// With fewer, what it keeps may all be in the eden.
constexpr int fewest_young_collections = 3;
constexpr double counted_bytes_per_second = 300.0 * mib;

class JvmGauge : public HeapGauge {
 public:
  JvmGauge() = default;
  JvmGauge(const JvmGauge&) = delete;
  // A JVM that is killed would leave it behind.
  ~JvmGauge() override {
    std::error_code gone;
    if (listening_ != 0) fs::remove(socket_of(listening_), gone);
  }

  HeapReading read(const RuntimeProcess& process) override {
    const std::optional<Counters> counters = read_counters(process.thread, process.areas);
    HeapReading reading{.most_room_bytes = INT64_MAX};
    if (counters) {
      reading = {
          .limit_bytes = counters->limit_bytes,
          .class_metadata_limit_bytes = counters->class_limit_bytes,
          .collections = counters->full_collections,
          .known_malloc_bytes = malloc_bytes_per_class * counters->classes,
          .most_room_bytes = room_for_code + std::llround((1 + tables_per_heap_byte) *
                                                          static_cast<double>(counters->committed_bytes))};
      if (!counters->is_collecting && !counters->is_concurrent) follow(*counters, reading);
      reading.used_bytes = kept_bytes_;
    } else if (had_counters_) {
      reading.most_room_bytes = {};
    }
    had_counters_ = had_counters_ || counters;
    // Two sorts of readings would not compare.
    if (process.is_ours && !was_asked_) reading.collected.reset();
    if (listening_ != 0) {
      reading.collected = take_answer(counters);
    } else if (!counters) {
      reading.unread_because =
          "it publishes no counters. Run it without -XX:-UsePerfData and -XX:+PerfDisableSharedMem";
      // It is about to.
      if (process.report != nullptr && !was_asked_) reading.most_room_bytes = room_for_code;
    } else if (counters->is_concurrent) {
      reading.unread_because =
          "the counters of ZGC and Shenandoah include garbage. Run a copy under `heapsoak exec`, started by `java`";
    }
    return reading;
  }

  void ask_to_collect(const RuntimeProcess& process) override {
    if (count_ && count_->is_under_way()) return;
    was_asked_ = true;
    count_.emplace(process.pid, count_live_objects);
    if (count_->is_under_way()) listening_ = process.pid;
  }

 private:
  std::optional<Collected> take_answer(const std::optional<Counters>& counters) {
    if (!count_ || !count_->is_under_way()) return std::nullopt;
    const Figure live = live_bytes_in(count_->answer({}).value_or(""));
    if (!live) return std::nullopt;
    return Collected{.live_bytes = *live,
                     .class_metadata_bytes =
                         counters && counters->class_bytes > 0 ? Figure(counters->class_bytes) : Figure(),
                     .cost = from_seconds(static_cast<double>(*live) / counted_bytes_per_second)};
  }

  // G1 frees what a cycle has found over the next few collections, so the low point between two cycles stands
  // for the first of them.
  void follow(const Counters& now, HeapReading& reading) {
    const std::optional<Counters> before = std::exchange(last_, now);
    if (!before || before->collections == now.collections) return;
    if (++collections_seen_ >= fewest_young_collections) kept_bytes_ = now.kept_bytes;
    if (before->full_collections != now.full_collections)
      reading.collected = std::exchange(lowest_, Collected{INT64_MAX});
    if (!lowest_) return;
    lowest_->live_bytes = std::min(lowest_->live_bytes, now.kept_bytes);
    lowest_->class_metadata_bytes =
        std::min(lowest_->class_metadata_bytes.value_or(INT64_MAX), now.class_bytes);
  }

  std::optional<Command> count_;
  pid_t listening_ = 0;
  bool was_asked_ = false;
  bool had_counters_ = false;
  std::optional<Counters> last_;
  std::optional<Collected> lowest_;
  int collections_seen_ = 0;
  Figure kept_bytes_;
};

}  // namespace

std::unique_ptr<HeapGauge> make_gauge(const RuntimeProcess&) { return std::make_unique<JvmGauge>(); }

}  // namespace heapsoak::runtimes::jvm
