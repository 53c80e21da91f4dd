#include "watcher/family_sum.hpp"

#include "record/sample_columns.hpp"

namespace heapsoak {

void add_faults(Sample& sum, const ProcessStat& before, const ProcessStat& now) {
  sum.minor_faults += std::max<std::int64_t>(0, now.minor_faults - before.minor_faults);
  sum.major_faults += std::max<std::int64_t>(0, now.major_faults - before.major_faults);
}

void count_tasks(Census& census, std::span<const ProcessStat> living, std::span<const ProcessStat> zombies) {
  for (const ProcessStat& process : living) {
    census.add_threads(process);
    census.add_process(process);
  }
  for (const ProcessStat& zombie : zombies) census.add_process(zombie);
}

Sample sum_of_family(std::span<const ProgramGroups::Member> members, const Census& census,
                     const Sample& so_far) {
  Sample sum{.minor_faults = so_far.minor_faults, .major_faults = so_far.major_faults};
  std::int64_t resident = 0;
  std::int64_t peak = so_far.peak_resident_bytes.value_or(0);
  for (const auto& [process, memory] : members) {
    add_process_to(sum, memory.figures);
    resident += memory.proportional;
    peak = std::max(peak, memory.peak_resident - (memory.resident - memory.proportional));
  }
  sum.resident_bytes = resident;
  sum.peak_resident_bytes = std::max(peak, resident);
  // The census knows whether they are of every process.
  sum.descriptors = sum.mappings = {};
  census.fill(sum);
  return sum;
}

}  // namespace heapsoak
