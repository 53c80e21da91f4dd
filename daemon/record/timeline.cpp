#include "record/timeline.hpp"

namespace heapsoak {
namespace {

bool exceeds(Figure figure, Figure other) { return figure && (!other || *figure > *other); }
Figure higher(Figure first, Figure second) { return exceeds(second, first) ? second : first; }

}  // namespace

void Extent::include(const Extent& other) {
  if (other.low && !exceeds(other.low, low.value_or(*other.low))) low = other.low;
  high = higher(high, other.high);
}

void Spread::include(const Spread& other) {
  if (other.weight == 0) return;
  low = weight == 0 ? other.low : std::min(low, other.low);
  high = weight == 0 ? other.high : std::max(high, other.high);
  sum += other.sum;
  weight += other.weight;
}

SampleStretch SampleStretch::of(const Sample& sample, const SampleStretch* before) {
  SampleStretch stretch{.age = sample.age,
                        .time_ns = sample.time_ns,
                        .first_sample_age = sample.age,
                        .total_timed_calls = sample.age - sample.skipped_calls,
                        .total_call_ticks = sample.total_call_ticks,
                        .p99_ticks = sample.recent_p99_ticks,
                        .slowest_ticks = sample.recent_slowest_ticks,
                        .resident = {sample.resident_bytes, sample.resident_bytes},
                        .live = {sample.live_bytes, sample.live_bytes},
                        .peak_resident = sample.peak_resident_bytes,
                        .touched = sample.touched_bytes,
                        .fullest = {sample.age, sample.held_bytes, sample.harness_bytes}};
  // The kernel's own peak lags, and so can be lower than it was.
  if (before != nullptr) stretch.peak_resident = higher(stretch.peak_resident, before->peak_resident);
  std::ranges::transform(charted_figures, stretch.charted.begin(),
                         [&](const FigureColumn& figure) { return sample.*figure.member; });
  if (sample.recent_typical_ticks) stretch.call_ticks = Spread::of(*sample.recent_typical_ticks.number(), 1);
  if (before == nullptr || !before->total_call_ticks || !sample.total_call_ticks) return stretch;
  const auto calls = static_cast<double>(stretch.total_timed_calls - before->total_timed_calls);
  const auto ticks = static_cast<double>(*sample.total_call_ticks - *before->total_call_ticks);
  if (calls > 0) stretch.call_ticks = Spread::of(ticks / calls, calls);
  return stretch;
}

void SampleStretch::absorb(const SampleStretch& later) {
  age = later.age;
  time_ns = later.time_ns;
  total_timed_calls = later.total_timed_calls;
  total_call_ticks = later.total_call_ticks;
  call_ticks.include(later.call_ticks);
  p99_ticks = higher(p99_ticks, later.p99_ticks);
  slowest_ticks = higher(slowest_ticks, later.slowest_ticks);
  std::ranges::transform(charted, later.charted, charted.begin(), higher);
  // A large program has its parts in only some of its samples.
  if (!fullest.held || (later.fullest.held && !exceeds(resident.high, later.resident.high)))
    fullest = later.fullest;
  resident.include(later.resident);
  live.include(later.live);
  peak_resident = higher(peak_resident, later.peak_resident);
  touched = higher(touched, later.touched);
}

void RatioStretch::absorb(const RatioStretch& later) {
  age = later.age;
  time_ns = later.time_ns;
  ratio.include(later.ratio);
}

}  // namespace heapsoak
