#pragma once

#include <set>

#include "record/finding.hpp"

// The sites whose growth a workload's `known_sites` accepts.
namespace heapsoak {

// What some sampled stacks hold of one part.
struct SampledAmount {
  std::int64_t amount = 0;
  double variance = 0;
  double churn = 0;  // the part of that variance which is of blocks that come and go

  bool operator==(const SampledAmount&) const = default;
};

struct KnownLevel {
  std::int64_t age = 0;
  SampledAmount known;
  SampledAmount other;

  bool operator==(const KnownLevel&) const = default;
};

struct KnownCourse {
  Part part = Part::live;
  std::string process;             // empty for all
  std::vector<KnownLevel> levels;  // evenly over its life
  std::int64_t sample_weight = 0;  // what one sample has lately stood for; 0 if all are taken
  std::set<std::string> frames;    // a few that have matched

  bool operator==(const KnownCourse&) const = default;
};

struct KnownGrowth {
  std::vector<KnownCourse> courses;
  std::set<std::string> matched_entries;

  bool operator==(const KnownGrowth&) const = default;
};

// An entry is a function, with as much of its scope as is wanted, a file, "file:line", a library or a whole
// frame. `*` stands for any text.
bool entry_matches(const std::string& entry, std::string_view frame);

bool is_known_site(const std::vector<std::string>& entries, const std::vector<std::string>& frames);

// The one that lasts longest as the code changes: its function's name if it has one.
std::string entry_for(std::string_view frame);

}  // namespace heapsoak
