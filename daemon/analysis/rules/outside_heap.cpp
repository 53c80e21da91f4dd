// The rules about memory that the allocator does not hold.
#include <fmt/core.h>

#include "analysis/checks/advice.hpp"
#include "analysis/memory/memory_case.hpp"

namespace heapsoak::rules {
namespace {

Finding* report_part(MemoryCase& it, Course& course, Grown what,
                     std::optional<double> most_further_bytes = std::nullopt) {
  Finding* finding =
      it.report(course, {FindingKind::off_heap_growth, it.figures_of(what, course.series, course.trend),
                         course.series, course.trend.slope, most_further_bytes});
  if (finding == nullptr) return nullptr;
  // A run that was stored without its parts cannot tell which it is.
  if (!it.measured.files.empty()) finding->part = course.part;
  finding->advice = advice_on_part(course.part, it);
  return finding;
}

}  // namespace

void clean_files(MemoryCase& it) {
  const Series& files = it.measured.files;
  if (!it.is_whole() || gain_of(files) <= threshold::noted_bytes) return;
  it.excuse(
      {Unit::bytes, gain_of(files), std::nullopt, Part::files},
      fmt::format("Clean pages of mapped files rose to {}. The kernel can drop them, so they are not judged.",
                  format_bytes(files.back().value)));
}

// Processes share it, so it is judged for them all.
void fixed_segment(MemoryCase& it) {
  const Series& shared = it.measured.shared;
  const Series& capacity = it.measured.shared_capacity;
  if (!it.is_whole() || gain_of(shared) < threshold::outside_growth / threshold::age_factor) return;
  const bool is_fixed =
      gain_of(capacity) < gain_of(shared) / 2 ||
      detect_trend(capacity, {0, threshold::outside_growth / threshold::age_factor}).trend == Trend::steady;
  Course& course = it.follow(Part::shared, "Shared memory", shared, threshold::outside_growth);
  if (!is_fixed || capacity.empty()) return;
  it.excuse(
      {Unit::bytes, gain_of(shared), capacity.back().value, Part::shared},
      gain_of(shared) <= threshold::noted_bytes
          ? ""
          : fmt::format(
                "Shared memory rose to {} as it was touched. It had a size of {} from the start, so that is no finding.",
                format_bytes(shared.back().value), format_bytes(capacity.front().value)));
  // What could still grow is its size.
  course = {Part::shared,
            "The size of its shared memory",
            capacity,
            course.least_growth,
            it.detect(capacity, threshold::outside_growth),
            limit_growth(capacity)};
}

void shared_memory(MemoryCase& it) {
  Course* shared = it.course_of(Part::shared);
  if (shared == nullptr) return;
  if (shared->rises()) {
    if (Finding* finding = report_part(it, *shared, Grown::shared))
      finding->growth->pile_up = it.cell.process.state.holdings.shared_memory.what;
    return;
  }
  if (gain_of(shared->series) < shared->least_growth) return it.pass(shared->growth());
  it.leave_to_detector(*shared);
}

// Each page that is copied is one less that the processes share.
void copied_pages(MemoryCase& it) {
  const Series& shared = it.measured.fork_shared;
  if (!it.has_parts() || shared.empty()) return;
  // Before the fork there is nothing to copy.
  Series copied(std::ranges::max_element(shared, {}, &Point::value), shared.end());
  const double most = copied.front().value;
  for (Point& point : copied) point.value = most - point.value;
  if (copied.back().value < std::max(it.least_growth, threshold::outside_growth)) return;
  const TrendResult rise = it.detect(copied, threshold::outside_growth);
  // With a runtime's room, in which the copies may lie.
  const TrendResult whole =
      it.detect(it.gauge.series(it.subject.samples, it.subject.counts).resident, threshold::outside_growth);
  if (rise.trend != Trend::rising || whole.trend != Trend::rising || *rise.slope < *whole.slope / 2) return;
  Course& course =
      it.follow(Part::copy_on_write, "The pages that its processes have copied since they were forked",
                copied, threshold::outside_growth);
  if (Finding* finding = report_part(it, course, Grown::copied_pages, shared.back().value)) {
    finding->growth->cause = GrowthCause::copying;
    finding->growth->cause_bytes = shared.back().value;
  }
  if (gain_of(it.measured.runtime_room) > copied.back().value / 2) return;
  // They may lie on either side.
  for (Series* part : {&it.rest.held, &it.rest.outside, &it.rest.resident})
    *part = held_at_last_value(*part, copied);
}

void stacks(MemoryCase& it) {
  const Series& stacks = it.measured.stacks;
  if (!it.has_parts() || gain_of(stacks) <= 0) return;
  Course& course =
      it.follow(Part::stacks, "The resident size of its stacks", stacks, threshold::outside_growth);
  if (!course.rises()) return it.pass(course.growth());
  report_part(it, course, Grown::stacks);
  it.rest.outside = held_at_last_value(it.rest.outside, stacks);
  it.account_for(stacks);
}

void private_mappings(MemoryCase& it) {
  if (!it.has_parts() || it.rest.outside.empty() || !it.is_counted()) return;
  const bool is_runtimes =
      it.has_own_heap() && it.measured.runtime_room.empty() && !it.measured.files.empty();
  // A thread's stack comes with its own small mappings.
  const Course* stacks = it.course_of(Part::stacks);
  const double beside_stacks = stacks != nullptr && stacks->is_settled ? gain_of(stacks->series) : 0;
  Course& course =
      it.follow(is_runtimes ? Part::runtime_heap : Part::anonymous, "Resident memory outside the allocator",
                it.rest.outside, std::max(threshold::outside_growth, beside_stacks));
  if (!course.rises()) return it.pass(course.growth());
  if (it.is_whole() && course.series == it.measured.outside)
    it.trends.lines.outside = fit_line(course.series, course.trend);
  report_part(it, course, Grown::outside);
  it.account_for(course.series);
}

}  // namespace heapsoak::rules
