#pragma once

#include <string>
#include <vector>

#include "analysis/trend/detector.hpp"
#include "tabular/numbers.hpp"

namespace heapsoak::series {

// Whether a leak makes a figure rise or fall, as far as its name tells.
enum class Sense { in_use, spare, either };

struct Series {
  std::string name;
  ValueUnit unit = ValueUnit::none;
  std::vector<Point> points;          // in order of time, which is in seconds
  std::optional<bool> has_restarted;  // whether its process was replaced more than once, if the source tells
  double written_unit = 1;            // what a bare 1 in its source stands for, as 1,024 in a column of KiB
  Sense sense = Sense::in_use;
  double assumed_base = 0;  // for the share that growth must reach, where the points show only changes
};

struct Reading {
  std::vector<Series> series;
  std::vector<std::string> notes;  // what was assumed or left out, for the user
};

}  // namespace heapsoak::series
