// The rule about growth that the workload's config accepts, by its site.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/memory/collections.hpp"
#include "analysis/memory/memory_case.hpp"
#include "base/text.hpp"

namespace heapsoak::rules {
namespace {

// As the later rules would take it.
Series series_of_part(const MemoryCase& it, Part part) {
  if (part == Part::shared) return it.is_whole() ? it.measured.shared : Series();
  if (!it.has_parts()) return {};
  if (part == Part::live) return it.measured.live;
  if (part == Part::anonymous) return it.rest.outside;
  if (part == Part::runtime_heap) return series_of_readings(it.subject.samples, &Sample::runtime_heap_bytes);
  const auto index = static_cast<std::size_t>(part) - static_cast<std::size_t>(Part::descriptors);
  return series_of_figure(it.subject.samples, resources.at(index).member);
}

void excuse_known_share(MemoryCase& it, const KnownCourse& course, const Series& whole,
                        const KnownShare& share) {
  const bool is_of_bytes = course.part < Part::descriptors;
  const auto show = [&](double amount) {
    return is_of_bytes ? format_bytes(amount) : format_number(std::round(amount));
  };
  const double length = share.rest.back().time - share.rest.front().time;
  const std::string text =
      fmt::format("Known sites gained {}{} in {}, or {} an hour, which fails nothing: {}.",
                  show(share.amount), is_of_bytes ? "" : " " + std::string(name_of(course.part)),
                  it.length_of(share.rest), show(it.per_hour(share.amount / length).value_or(0)),
                  join({course.frames.begin(), course.frames.end()}, ", "));
  it.excuse({is_of_bytes ? Unit::bytes : Unit::count, share.amount, std::nullopt, course.part},
            course.part == Part::mappings && share.amount < threshold::mapping_growth
                ? ""
                : it.about_subject(text));
  if (course.part == Part::anonymous) it.account_for(share.changes);
  // What the allocator holds for those bytes is left to the rule of fragmentation.
  if (course.part == Part::live) it.account_for(it.measured.held.empty() ? whole : it.measured.held);
  // The slope of the resident size has theirs in it.
  if (course.part == Part::live || course.part == Part::anonymous)
    it.resident = it.detect(less_multiple_of(it.measured.resident, 1, share.changes), threshold::held_growth);
}

// What the runtime takes for each is allocated in no stack of the program's.
void excuse_heap_of_goroutines(MemoryCase& it) {
  const KnownShare* goroutines = it.excused_share(Part::goroutines);
  const Series heap = it.less_known(Part::runtime_heap, series_of_part(it, Part::runtime_heap));
  if (goroutines == nullptr || gain_of(heap) <= 0) return;
  const double each = std::min(threshold::heap_of_a_goroutine, gain_of(heap) / goroutines->amount);
  const KnownShare* sampled = it.excused_share(Part::runtime_heap);
  KnownShare share = sampled != nullptr ? *sampled : KnownShare{.changes = less_multiple_of(heap, 1, heap)};
  share.changes = less_multiple_of(share.changes, -each, goroutines->changes);
  share.amount += each * goroutines->amount;
  share.error += each * goroutines->amount / 4;
  it.excuse({Unit::bytes, each * goroutines->amount, std::nullopt, Part::runtime_heap});
  it.known_shares[Part::runtime_heap] = std::move(share);
}

void note_idle_entries(MemoryCase& it, const KnownGrowth& growth) {
  for (const std::string& entry : it.cell.workload.known_sites) {
    if (growth.matched_entries.contains(entry)) continue;
    it.note(fmt::format(
        "The known site '{}' matches no stack that was sampled.{}", printable(entry),
        it.has_own_heap() && std::ranges::count(growth.courses, Part::runtime_heap, &KnownCourse::part) == 0
            ? fmt::format(" This soak has no stacks of the heap of {}.", it.runtime->title)
            : " If its leak has been fixed, remove it."));
  }
}

}  // namespace

void known_sites(MemoryCase& it) {
  const KnownGrowth& growth = (it.cell.counting != nullptr ? *it.cell.counting : it.cell.process).state.known;
  if (it.is_whole()) note_idle_entries(it, growth);
  for (const KnownCourse& course : growth.courses) {
    // A runtime's own stacks are not kept apart by program.
    const bool is_runtimes = course.part == Part::runtime_heap || course.part == Part::goroutines;
    if (course.process != (is_runtimes ? "" : it.process)) continue;
    const Series whole = series_of_part(it, course.part);
    const std::optional<KnownShare> share = known_share_of(whole, course);
    if (!share) continue;
    it.known_shares[course.part] = *share;
    if (share->is_clear()) excuse_known_share(it, course, whole, *share);
  }
  excuse_heap_of_goroutines(it);
}

}  // namespace heapsoak::rules
