#pragma once

#include <string>
#include <vector>

#include "trace/format.hpp"

namespace heapsoak::trace {

struct CoursePoint {
  std::uint64_t requests = 0;
  std::uint64_t milliseconds = 0;
  std::uint64_t live_bytes = 0;
};

// What a trace's chunks say of it.
struct Summary {
  Origin origin = Origin::record;
  Ending ending = Ending::none;
  Totals totals;
  std::uint64_t bytes = 0;  // up to the end of the last whole chunk
  std::uint32_t digest = 0;
  std::vector<CoursePoint> course;  // a few hundred at most, up to the end
};

// Checks every chunk, and unpacks none. Throws an Error that starts with `name` if the file is no trace, is
// of a newer format, or is damaged. A trace that was cut short is none of these.
Summary summarise(int file, const std::string& name);

// "1,200 requests of 3 threads in 2.00 s; at most 5.00 MiB live, and 1.00 MiB at the end"
std::string describe(const Totals& totals);

// Sentences on what the trace lacks.
std::vector<std::string> gaps_of(const Totals& totals, Ending ending);

// Both of these, after the file's name.
std::string describe_file(const std::string& name, const Totals& totals, Ending ending);

}  // namespace heapsoak::trace
