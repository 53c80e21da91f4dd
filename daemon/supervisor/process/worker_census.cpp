#include "supervisor/process/worker_census.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/clock.hpp"
#include "base/files.hpp"
#include "inspect/guard_pages.hpp"
#include "record/sample_columns.hpp"

namespace heapsoak {

void WorkerCensus::look(pid_t pid, std::int64_t age) {
  constexpr int time_per_census_time = 200;
  constexpr std::int64_t most_busy_workers = 20;
  const Duration cpu_before = own_cpu_time();
  const fs::path folder = fmt::format("/proc/{}", pid);
  const auto areas_in = [&](const std::string& text) {
    std::vector<MemoryArea> parsed = parse_smaps(text);
    mark_guarded_stacks(folder, parsed);
    return parsed;
  };
  const std::string maps = try_read_file(folder / "maps").value_or("");
  const std::vector<MemoryArea> areas = areas_in(maps);
  const std::optional<ProcessStat> worker = read_process_stat(pid);
  if (areas.empty() || !worker) return;
  // Reading the sizes holds up the worker's own calls of mmap, and so is left until threads have come or
  // gone. Several stacks can be one area, so it is their extent that tells.
  std::size_t extent = 0;
  for (const MemoryArea& area : areas) extent += area.kind == AreaKind::stack ? area.size() : 0;
  if (std::exchange(extent_of_stacks_, extent) != extent) {
    const std::string smaps = try_read_file(folder / "smaps").value_or("");
    stack_bytes_ = 0;
    for (const MemoryArea& area : areas_in(smaps))
      stack_bytes_ += area.kind == AreaKind::stack ? area.resident : 0;
  }
  // Those that it starts with are the harness's.
  if (!first_stack_bytes_) first_stack_bytes_ = stack_bytes_;
  counts_.stack_bytes = std::max<std::int64_t>(0, stack_bytes_ - *first_stack_bytes_);
  Census census;
  census.add_holdings(pid, areas);
  census.add_threads(*worker);
  if (const auto children = children_of_process(pid)) {
    census.add_process(*worker);
    for (const ProcessStat& child : *children) census.add_process(child);
  }
  census.fill(counts_);
  tracker_.add(age, census);
  // Workers whose counts stand still share among them the time that one has whose counts change.
  const auto before = last_counts_;
  std::ranges::transform(resources, last_counts_.begin(),
                         [&](const FigureColumn& each) { return counts_.*each.member; });
  idle_factor_ = before == last_counts_ ? std::min(4 * idle_factor_, cells_)
                                        : std::max<std::int64_t>(1, cells_ / most_busy_workers);
  next_due_ = monotonic_now() + idle_factor_ * time_per_census_time * (own_cpu_time() - cpu_before);
}

void WorkerCensus::hand_to(Sample& sample) {
  for (const auto& column : figure_columns) {
    if (const Figure count = std::exchange(counts_.*column.member, {})) sample.*column.member = count;
  }
}

}  // namespace heapsoak
