#include "sites/known_site_tally.hpp"

#include <algorithm>
#include <cmath>

namespace heapsoak {
namespace {

constexpr std::int64_t levels_of_a_life = 128;
constexpr std::size_t most_remembered_stacks = 50'000;
constexpr std::size_t most_matched_frames = 5;

// Down to about half as many, evenly spaced.
void thin_out(std::vector<KnownLevel>& levels) {
  if (std::ssize(levels) <= 3 * levels_of_a_life / 2) return;
  const std::int64_t last = levels.back().age;
  std::int64_t next = 0;
  std::erase_if(levels, [&](const KnownLevel& each) {
    const bool is_close = each.age < next && each.age != last;
    if (!is_close) next = each.age + last / levels_of_a_life + 1;
    return is_close;
  });
}

}  // namespace

bool KnownSiteTally::wants_look(std::int64_t age) const {
  return !entries_.empty() && age > age_ + age_ / levels_of_a_life;
}

void KnownSiteTally::begin_look(std::int64_t age) {
  age_ = age;
  if (matching_frames_.size() > most_remembered_stacks) matching_frames_.clear();
  for (auto& [subject, course] : courses_) course.levels.push_back({age});
}

const std::string& KnownSiteTally::matching_frame(std::uint64_t key, const Naming& frames) {
  const auto [known, is_new] = matching_frames_.try_emplace(key);
  for (const std::string& frame : is_new ? frames() : std::vector<std::string>()) {
    for (const std::string& entry : entries_) {
      if (!entry_matches(entry, frame)) continue;
      matched_entries_.insert(entry);
      if (known->second.empty()) known->second = frame;
    }
  }
  return known->second;
}

void KnownSiteTally::add(std::uint64_t key, Part part, const std::string& process, const StackLevel& level,
                         const Naming& frames) {
  const std::string& frame = matching_frame(key, frames);
  for (const std::string& whose : std::set<std::string>{"", process}) {
    KnownCourse& course =
        courses_.try_emplace({part, whose}, KnownCourse{part, whose, {KnownLevel{age_}}}).first->second;
    SampledAmount& sum = frame.empty() ? course.levels.back().other : course.levels.back().known;
    sum.amount += level.live_bytes;
    sum.variance += level.variance;
    sum.churn += std::min(level.freed_variance, level.variance);
    if (!frame.empty() && course.frames.size() < most_matched_frames) course.frames.insert(frame);
  }
}

void KnownSiteTally::end_look(std::int64_t weight_of_heap_sample) {
  for (auto& [subject, course] : courses_) {
    const KnownLevel& last = course.levels.back();
    const auto amount = static_cast<double>(last.known.amount + last.other.amount);
    course.sample_weight = course.part == Part::live ? weight_of_heap_sample
                           : amount > 0 ? std::llround((last.known.variance + last.other.variance) / amount)
                                        : 0;
    thin_out(course.levels);
  }
}

void KnownSiteTally::add_to(KnownGrowth& growth) const {
  growth.matched_entries.insert(matched_entries_.begin(), matched_entries_.end());
  for (const auto& [subject, course] : courses_) {
    // A small leak on the heap may have had no sample yet.
    if (!course.frames.empty() || course.part == Part::live || course.part == Part::runtime_heap)
      growth.courses.push_back(course);
  }
}

}  // namespace heapsoak
