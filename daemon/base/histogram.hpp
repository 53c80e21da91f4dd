#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace heapsoak {

// Buckets are log-linear: exact below 64 ticks, then 32 to each doubling, so at most 3.1% wide.
inline constexpr std::size_t latency_bucket_count = 1920;

constexpr std::size_t latency_bucket(std::uint64_t ticks) {
  const int shift = 58 - std::countl_zero(ticks | 32);
  return static_cast<std::size_t>(shift) * 32 + (ticks >> shift);
}

// The middle of the values that fall in a bucket.
double bucket_middle(std::size_t bucket);

struct BucketCount {
  std::uint64_t bucket = 0;
  std::uint64_t count = 0;

  bool operator==(const BucketCount&) const = default;
};

// Call times, in ticks.
struct Histogram {
  std::vector<BucketCount> buckets;  // those in use, in order
  std::uint64_t total_ticks = 0;

  static Histogram from_dense(std::span<const std::uint64_t> counts, std::uint64_t total_ticks);

  std::uint64_t count() const;
  std::optional<double> mean() const;
  // The smallest time that `share` of the calls do not exceed; 1 gives the maximum.
  std::optional<double> quantile(double share) const;
  // The mean of the middle half: as robust as the median, but it does not jump with a coarse clock.
  std::optional<double> typical() const { return mean_between(0.25, 0.75); }
  // Of the calls between two quantiles.
  std::optional<double> mean_between(double low, double high) const;
  // The calls made after `earlier` was taken.
  Histogram since(const Histogram& earlier) const;

  bool operator==(const Histogram&) const = default;
};

}  // namespace heapsoak
