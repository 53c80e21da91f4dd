#pragma once

#include "analysis/result.hpp"

namespace heapsoak {

Measures measure(const CellRecord& cell);

// By its name in budget_measures.
std::optional<double> figure_for_budget(std::string_view name, const Measures& measures);

LatencySummary summarise_latency(const Histogram& histogram, const CallClock& clock);

// The calls after the warm-up, and of the present period.
Histogram steady_latency(const ProcessRecord& process, std::int64_t warm_up_calls);

// Fills in the counts per call, if the sample has any.
void measure_counts(const Sample& counts, Measures& measures);

ResidentAccountParts account_of(const Sample& sample, Figure live_bytes);

// Null if none has the figure.
const Sample* last_with(std::span<const Sample> samples, Figure Sample::*figure);
Figure purge_returned_bytes(const ProcessRecord& process);

// The last one that tells where its resident bytes are, or null. Of a large program only some do.
inline const Sample* last_with_parts(std::span<const Sample> samples) {
  return last_with(samples, &Sample::harness_bytes);
}
// Its resident size, with what is swapped out and shared memory that is only open.
double bytes_against_ceiling(const CellRecord& cell);
// Mapped or not.
Figure shared_memory_in(const Sample& sample);

// From the counting process's sample at the same call, or else from the counts just before it.
Figure live_bytes_at(const CellRecord& cell, std::int64_t age);

struct AccountPoint {
  std::int64_t age = 0;
  double seconds = 0;
  Figure resident;
  ResidentAccountParts parts;
};

// Samples spread evenly by call number, the first and the last among them.
std::vector<AccountPoint> account_over_time(const CellRecord& cell, std::size_t most_points);

// Calls a second between the first and the last of some samples.
std::optional<double> call_rate(std::span<const Sample> samples);

}  // namespace heapsoak
