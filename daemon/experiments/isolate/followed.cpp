#include "experiments/isolate/followed.hpp"

#include <cmath>
#include <span>

#include "base/median.hpp"

namespace heapsoak::isolate {
namespace {

constexpr double seconds_of_hour = 3600;

Figure sum_of(Figure needed, Figure more) { return needed ? needed += more : needed; }

Figure figure_in(const Sample& sample, Part part) {
  switch (part) {
    case Part::live:
      return sample.live_bytes;
    case Part::runtime_heap:
      return sum_of(sample.runtime_heap_bytes, sample.runtime_external_bytes);
    case Part::class_metadata:
      return sample.class_metadata_bytes;
    case Part::stacks:
      return sample.stack_bytes;
    case Part::shared:
      return sum_of(sample.shared_bytes, sample.unmapped_shared_bytes);
    case Part::descriptors:
      return sample.descriptors;
    case Part::mappings:
      return sample.mappings;
    case Part::threads:
      return sample.threads;
    case Part::processes:
      return sample.processes;
    case Part::goroutines:
      return sample.goroutines;
    default:
      // What neither the allocator nor heapsoak holds.
      return sum_of(sample.resident_bytes, -sample.held_bytes.value_or(0) - sample.harness_bytes.value_or(0) -
                                               sample.code_bytes.value_or(0));
  }
}

Part memory_part_of(const Finding& finding) {
  if (finding.kind == FindingKind::leak) return Part::live;
  const bool has_own_figure = finding.part == Part::runtime_heap || finding.part == Part::class_metadata ||
                              finding.part == Part::stacks || finding.part == Part::shared;
  return has_own_figure ? finding.part : Part::resident;
}

double grain_of(std::span<const Sample> samples) {
  std::vector<double> rises;
  for (std::size_t place = samples.size() / 2 + 1; place < samples.size(); ++place) {
    if (samples[place].live_bytes && samples[place - 1].live_bytes)
      rises.push_back(static_cast<double>(*samples[place].live_bytes - *samples[place - 1].live_bytes));
  }
  if (rises.empty()) return 0;
  const double slight = std::ranges::max(rises) / 20;
  const std::size_t still = std::erase_if(rises, [&](double each) { return std::abs(each) < slight; });
  const bool only_jumps = !rises.empty() && std::ranges::min(rises) > 0 && 2 * still >= rises.size();
  return only_jumps ? *median_of(rises) : 0;
}

}  // namespace

Followed::Followed(const CellResult& soaked) {
  const bool has_calls = soaked.record.workload.has_calls();
  const double units_of_hour =
      seconds_of_hour * (has_calls ? soaked.measures.calls_per_second.value_or(0) : 1);
  for (const Finding& finding : soaked.findings) {
    if (!is_followed(finding)) continue;
    if (finding.kind == FindingKind::resource_leak) {
      if (resource != Part::none) continue;
      resource = finding.resource;
      if (finding.growth_per_hour && units_of_hour > 0) count_rate = *finding.growth_per_hour / units_of_hour;
      continue;
    }
    memory.insert(memory_part_of(finding));
    if (has_calls && finding.growth_bytes_per_call) {
      bytes_rate = bytes_rate.value_or(0) + *finding.growth_bytes_per_call;
    } else if (!has_calls && finding.growth_bytes_per_hour) {
      bytes_rate = bytes_rate.value_or(0) + *finding.growth_bytes_per_hour / seconds_of_hour;
    }
  }
  const auto age = static_cast<double>(soaked.record.process.state.latest.age);
  for (const Measurement& rise : slow_rises_of(soaked)) {
    const double rate = rise.measured.value_or(0) / (has_calls ? age : age / 1000);
    if (rise.part < Part::descriptors) {
      memory.insert(rise.part);
      bytes_rate = bytes_rate.value_or(0) + rate;
    } else if (resource == Part::none) {
      resource = rise.part;
      count_rate = rate;
    }
  }
  if (memory.contains(Part::live)) grain_bytes = grain_of(soaked.record.process.samples.all());
  // That has them in it.
  if (memory.contains(Part::resident)) std::erase_if(memory, [](Part each) { return each > Part::live; });
}

std::optional<double> Followed::level_in(const Sample& sample, Gauge gauge) const {
  if (gauge == Gauge::count)
    return resource == Part::none ? std::nullopt : figure_in(sample, resource).number();
  Figure sum;
  for (const Part part : memory) {
    if (!figure_in(sample, part)) return std::nullopt;
    sum += figure_in(sample, part);
  }
  // What a runtime keeps outside its heap comes from malloc.
  if (memory.contains(Part::live) && memory.contains(Part::runtime_heap))
    sum += -sample.runtime_external_bytes.value_or(0);
  return sum.number();
}

bool Followed::is_made_by(SiteKind kind, Gauge gauge) const {
  const auto follows = [&](Part part) {
    return gauge == Gauge::bytes ? memory.contains(part) : resource == part;
  };
  switch (kind) {
    case SiteKind::heap:
      return follows(Part::live) || follows(Part::resident);
    case SiteKind::runtime_heap:
      return follows(Part::runtime_heap) || follows(Part::resident);
    case SiteKind::descriptors:
      return follows(Part::descriptors);
    case SiteKind::goroutines:
      return follows(Part::goroutines);
    default:
      return follows(Part::mappings) || follows(Part::resident) || follows(Part::shared);
  }
}

Gain Followed::gain_of(const Sample& before, const Sample& after) const {
  const auto change = [&](Gauge gauge) -> std::optional<double> {
    const std::optional<double> from = level_in(before, gauge);
    const std::optional<double> to = level_in(after, gauge);
    return from && to ? std::optional(*to - *from) : std::nullopt;
  };
  return {change(Gauge::bytes), change(Gauge::count)};
}

}  // namespace heapsoak::isolate
