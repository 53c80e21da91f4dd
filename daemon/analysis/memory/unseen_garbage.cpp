#include "analysis/memory/unseen_garbage.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace heapsoak {
namespace {

// In all of the subject's processes, whatever they keep. 0 if no garbage lies in that part.
double fixed_garbage_in(Part part, const MemoryCase& it) {
  const runtimes::Garbage& garbage = it.runtime->garbage;
  const bool is_probed = !it.cell.workload.traits.is_read_from_outside && it.cell.counting != nullptr;
  if (is_probed && garbage.is_collected_under_probe) return 0;
  const bool in_heap = part == Part::runtime_heap || part == Part::resident;
  const bool in_malloc = part == Part::live || part == Part::held || part == Part::resident;
  const std::int64_t usual = (in_heap ? garbage.heap_bytes : 0) + (in_malloc ? garbage.malloc_bytes : 0);
  const std::map<std::string, std::int64_t>& tuned =
      it.cell.process.state.program.value().tuned_garbage_bytes;
  const auto more = tuned.find(std::string(it.runtime->name));
  const Series processes = series_of_figure(it.subject.samples, &Sample::processes);
  return static_cast<double>(usual + (usual > 0 && more != tuned.end() ? more->second : 0)) *
         (processes.empty() ? 1 : std::max(1.0, processes.back().value));
}

// The first samples may be from before the program had loaded what it keeps.
double lowest_after_start(const Series& series) {
  return std::ranges::min(std::span(series).subspan(series.size() / 10), {}, &Point::value).value;
}

}  // namespace

bool doubt_as_unseen_garbage(MemoryCase& it, Course& course, const Rising& rising) {
  const std::string& cause = it.subject.group.heap_unread_because;
  const MemorySeries& measured = it.measured;
  if (!it.has_parts() || !it.has_own_heap() || cause.empty() || !measured.runtime_room.empty() ||
      measured.resident.empty() || course.series.empty() || !(rising.slope > 0) || !(it.ages_per_second > 0))
    return false;
  const double fixed = fixed_garbage_in(course.part, it);
  if (fixed <= 0) return false;
  const runtimes::Garbage& garbage = it.runtime->garbage;
  const double slope = *rising.slope;
  const std::optional<ProgramState>& program = it.cell.process.state.program;
  if (course.part != Part::live && course.part != Part::held && program &&
      2 * static_cast<double>(program->proven_heap_growth) >= slope * *it.ages_per_second)
    return false;
  const double kept = std::max(0.0, lowest_after_start(measured.resident) -
                                        (measured.files.empty() ? 0 : measured.files.back().value));
  const double in_burst = slope * *it.ages_per_second * to_seconds(threshold::burst_of_garbage);
  const double most = fixed + garbage.lasting_share * kept + std::min(garbage.burst_share * kept, in_burst);
  const double gain =
      std::min(slope * course.length(), course.series.back().value - lowest_after_start(course.series));
  if (gain > most) return false;
  it.doubt_about(
      course,
      fmt::format(
          "{} rose by {} an hour. The garbage of {} can add {} there, and cannot be told from a leak.{}",
          course.title, format_bytes(*it.per_hour(slope)), it.runtime->title, format_bytes(most),
          it.cell.workload.traits.is_only_watched ? " A copy under `heapsoak exec` may tell sooner." : ""),
      std::max(threshold::time_to_outgrow_garbage * most / slope - course.length(), course.length() / 2),
      {Unit::bytes, std::max(0.0, gain), most, course.part});
  return true;
}

}  // namespace heapsoak
