#include "watcher/progress_record.hpp"

#include <algorithm>
#include <utility>

namespace heapsoak {
namespace {

// Of a core. Timers and heartbeats go on in a program that has deadlocked, but take less.
constexpr double busy_share = 0.05;
constexpr Duration shortest_stall = std::chrono::seconds(1);
constexpr Duration usual_stall = std::chrono::seconds(2);
// A load may come in bursts.
constexpr int stall_per_longest_pause = 3;

}  // namespace

void ProgressRecord::add(const Look& look, const std::function<std::optional<Silence>()>& load_silence) {
  const Look before = std::exchange(last_, look);
  const Duration span = look.time - before.time;
  const bool allocates = look.allocations != before.allocations;
  const bool computes = look.cpu - before.cpu > busy_share * span;
  const bool is_idle = !allocates && look.cpu == before.cpu;
  const std::optional<Silence> silence = allocates && computes ? std::nullopt : load_silence();
  const bool load_waits = silence && silence->length >= span;
  if (!load_waits || !silence->awaits_answer || computes) last_answered_ = look.time;
  if (is_idle || load_waits) return;
  longest_pause_ = std::max(longest_pause_, before.time - last_progress_);
  last_progress_ = look.time;
}

Duration ProgressRecord::stall() const {
  const Duration pause = last_.time - last_progress_;
  const Duration least = std::clamp(last_.time / 2, shortest_stall, usual_stall);
  return pause >= std::max(least, stall_per_longest_pause * (longest_pause_ + interval)) ? pause : Duration{};
}

}  // namespace heapsoak
