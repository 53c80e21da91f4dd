#include "series/spare.hpp"

#include <algorithm>
#include <cmath>

#include "tabular/words.hpp"

namespace heapsoak::series {
namespace {

constexpr std::string_view spare_words =
    "free avail available remaining headroom unused memfree memavail memavailable freemem availmem freeheap "
    "swapfree kbmemfree kbavail kbswpfree frei libre";
// Beside any other word, one of those may be part of a name, as in "free-tier", or mean the function.
constexpr std::string_view words_beside_spare =
    "mem memory ram heap swap disk space filesystem physical node host system sys os min avg mean "
    "b bytes kbytes mbytes k m g kb mb gb ki mi gi kib mib gib pages pct percent ratio in";

}  // namespace

Sense sense_of(std::string_view name) {
  const std::vector<std::string> words = words_of(name.substr(0, name.find('{')));
  const auto is_spare = [](const std::string& word) { return is_one_of(word, spare_words); };
  if (std::ranges::none_of(words, is_spare)) return Sense::in_use;
  const auto is_known = [&](const std::string& word) {
    return is_spare(word) || is_one_of(word, words_beside_spare);
  };
  return std::ranges::all_of(words, is_known) ? Sense::spare : Sense::either;
}

Series used_up(Series spare) {
  const double most = spare.points.empty() ? 0 : std::ranges::max(spare.points, {}, &Point::value).value;
  for (Point& point : spare.points) point.value = most - point.value;
  // From nothing, any creep would be a large share. From all that is spare, a leak of a GiB could be none.
  spare.assumed_base = std::abs(most) / 10;
  spare.sense = Sense::in_use;
  return spare;
}

}  // namespace heapsoak::series
