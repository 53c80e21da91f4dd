#include "analysis/compare/growth.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace heapsoak::compare {
namespace {

// A settled process still touches the odd page.
constexpr double least_resident_growth = 512 * kib;

// What grew between two samples, as "linear memory grew by 64 KiB", or nothing. Growth in resident bytes must
// be over `margin` times what is tolerated; linear memory is exact.
std::optional<std::string> growth_between(const CellRecord& cell, const Sample& from, const Sample& to,
                                          double margin = 1) {
  const auto rise = [&](Figure Sample::*member) {
    return from.*member && to.*member ? *(to.*member).number() - *(from.*member).number() : 0;
  };
  if (cell.workload.has_linear_memory() && rise(&Sample::peak_resident_bytes) > 0)
    return "linear memory grew by " + format_bytes(rise(&Sample::peak_resident_bytes));
  // A large initial memory hides growth, except in the pages that are touched.
  const auto resident =
      cell.workload.has_linear_memory() ? &Sample::touched_bytes : &Sample::peak_resident_bytes;
  const double tolerated =
      std::max(least_resident_growth, cell.run.plan->min_growth * (to.*resident).number().value_or(0));
  if (rise(resident) <= tolerated * margin) return std::nullopt;
  return fmt::format("{} grew by {}",
                     cell.workload.has_linear_memory() ? "touched memory" : "peak resident size",
                     format_bytes(rise(resident)));
}

// The first sample from a share of a process's calls on. There is at least one sample.
const Sample& sample_at(std::span<const Sample> samples, double share) {
  return *std::ranges::find_if(samples, [&](const Sample& sample) {
    return static_cast<double>(sample.calls()) >= share * static_cast<double>(samples.back().calls());
  });
}

std::optional<std::string> growth_of_pilot(const CellRecord& cell) {
  const std::span<const Sample> samples = cell.process.samples.all();
  if (samples.empty()) return std::nullopt;
  const Sample& middle = sample_at(samples, 0.5);
  const std::optional<std::string> growth = growth_between(cell, middle, samples.back());
  if (!growth) return std::nullopt;
  return fmt::format("{} between calls {} and {}", *growth, format_count(middle.calls()),
                     format_count(samples.back().calls()));
}

// Live bytes are exact, so they show a leak that is too slow for the other figures. They must never fall, and
// must not be levelling off.
std::optional<std::string> growth_of_twin(const CellRecord& cell) {
  constexpr std::ptrdiff_t fewest_samples = 7;
  if (cell.counting == nullptr || cell.counting->samples.all().empty()) return std::nullopt;
  const std::span<const Sample> samples = cell.counting->samples.all();
  const Sample& first = sample_at(samples, 0.25);
  const Sample& middle = sample_at(samples, 0.5);
  const Sample& last = samples.back();
  const auto live = [](const Sample& sample) { return sample.live_bytes.value_or(0); };
  if (&last - &first + 1 < fewest_samples || !std::ranges::is_sorted(&first, &last + 1, {}, live))
    return std::nullopt;
  const auto rate = [&](const Sample& from, const Sample& to) {
    return static_cast<double>(live(to) - live(from)) / static_cast<double>(to.calls() - from.calls());
  };
  if (rate(first, middle) <= 0 || rate(middle, last) < rate(first, middle) / 3) return std::nullopt;
  return fmt::format("live bytes grow by {} a call", format_number(rate(middle, last)));
}

}  // namespace

bool pilot_is_growing(const CellRecord& cell) { return growth_of_pilot(cell).has_value(); }

std::int64_t calls_to_settle(const CellRecord& cell) {
  const std::span<const Sample> samples = cell.process.samples.all();
  if (samples.empty() || pilot_is_growing(cell)) return 0;
  // Well inside the tolerance, so that a process that is a little unlike the pilot stays inside it too.
  const auto settled = std::ranges::find_if(
      samples, [&](const Sample& sample) { return !growth_between(cell, sample, samples.back(), 0.5); });
  return std::min(settled->calls(), sample_at(samples, 0.5).calls());
}

std::string what_still_grows(const CellRecord& cell, const Heats& heats) {
  std::vector<std::string> growths;
  for (const HeatProcess& process : heats) {
    if (auto growth = growth_between(cell, process.warm.latest, process.last.latest))
      growths.push_back(std::move(*growth));
  }
  if (2 * growths.size() > heats.size()) return growths.front() + " during measurement";
  return growth_of_pilot(cell).value_or(growth_of_twin(cell).value_or(""));
}

}  // namespace heapsoak::compare
