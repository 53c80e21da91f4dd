// Both readers of delimited text.
#include "series/csv.hpp"

#include <algorithm>
#include <cmath>

#include "config/pattern/size_table.hpp"
#include "fuzz/target.hpp"

void heapsoak::fuzz::try_input(const std::string& bytes) {
  accepts([&] { read_size_table(bytes, std::nullopt); });
  accepts([&] {
    for (const series::Series& each : series::read_csv(bytes).series) {
      const auto is_finite = [](const Point& point) {
        return std::isfinite(point.time) && std::isfinite(point.value);
      };
      if (!std::ranges::all_of(each.points, is_finite) ||
          !std::ranges::is_sorted(each.points, {}, &Point::time))
        std::abort();
    }
  });
}
