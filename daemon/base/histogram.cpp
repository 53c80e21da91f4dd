#include "base/histogram.hpp"

#include <algorithm>
#include <cmath>

namespace heapsoak {

double bucket_middle(std::size_t bucket) {
  const int shift = bucket < 64 ? 0 : static_cast<int>(bucket / 32) - 1;
  const double width = std::ldexp(1.0, shift);
  return static_cast<double>(bucket - static_cast<std::size_t>(shift) * 32) * width + (width - 1) / 2;
}

Histogram Histogram::from_dense(std::span<const std::uint64_t> counts, std::uint64_t total_ticks) {
  Histogram histogram{.total_ticks = total_ticks};
  for (std::size_t bucket = 0; bucket < counts.size(); ++bucket) {
    if (counts[bucket] > 0) histogram.buckets.push_back({bucket, counts[bucket]});
  }
  return histogram;
}

std::uint64_t Histogram::count() const {
  std::uint64_t total = 0;
  for (const BucketCount& entry : buckets) total += entry.count;
  return total;
}

std::optional<double> Histogram::mean() const {
  if (buckets.empty()) return std::nullopt;
  return static_cast<double>(total_ticks) / static_cast<double>(count());
}

std::optional<double> Histogram::quantile(double share) const {
  if (buckets.empty()) return std::nullopt;
  // The nudge keeps 0.07 * 100 from rounding up to 8.
  const auto rank = static_cast<std::uint64_t>(std::ceil(share * static_cast<double>(count()) - 1e-7));
  std::uint64_t seen = 0;
  for (const BucketCount& entry : buckets) {
    seen += entry.count;
    if (seen >= rank) return bucket_middle(entry.bucket);
  }
  return bucket_middle(buckets.back().bucket);
}

std::optional<double> Histogram::mean_between(double low, double high) const {
  if (buckets.empty()) return std::nullopt;
  const auto total = static_cast<double>(count());
  double seen = 0;
  double sum = 0;
  for (const BucketCount& entry : buckets) {
    const double from = std::max(seen, total * low);
    seen += static_cast<double>(entry.count);
    sum += std::max(0.0, std::min(seen, total * high) - from) * bucket_middle(entry.bucket);
  }
  return sum / (total * (high - low));
}

Histogram Histogram::since(const Histogram& earlier) const {
  Histogram later{.total_ticks = total_ticks - std::min(total_ticks, earlier.total_ticks)};
  auto old = earlier.buckets.begin();
  for (const BucketCount& entry : buckets) {
    while (old != earlier.buckets.end() && old->bucket < entry.bucket) ++old;
    const std::uint64_t before = old != earlier.buckets.end() && old->bucket == entry.bucket ? old->count : 0;
    if (entry.count > before) later.buckets.push_back({entry.bucket, entry.count - before});
  }
  return later;
}

}  // namespace heapsoak
