#include <algorithm>

#include "base/error.hpp"
#include "series/logs/formats.hpp"
#include "tabular/numbers.hpp"
#include "tabular/words.hpp"

namespace heapsoak::series {
namespace {

bool has_label_and_sizes(const Words& words, std::string_view labels, std::size_t least) {
  return words.size() > least && is_one_of(words[0], labels) &&
         std::all_of(words.begin() + 1, words.end(), looks_like_number);
}

bool is_row_of_free(std::string_view line, std::size_t) {
  return has_label_and_sizes(words_in(line), "Mem:", 6);
}

// grep often drops the header. Before it had `available`, free counted the page cache as used.
std::string_view headings_for_sizes(const std::vector<double>& sizes) {
  if (sizes.size() > 6) return "Mem: total used free shared buffers cache available";
  const bool is_old = sizes[0] - sizes[1] - sizes[2] <= 1 && sizes[4] + sizes[5] <= sizes[1];
  return is_old ? "Mem: total used free shared buffers cached"
                : "Mem: total used free shared buff/cache available";
}

void read_free(ToolLog& log) {
  constexpr std::string_view columns =
      "total used free shared buffers cache cached buff/cache available swpd";
  std::vector<double> bare_sizes;
  Words header;
  while (log.next()) {
    const std::string_view line = log.after_stamp();
    const Words words = words_in(line);
    if (line.starts_with("total ") && !has_digit(line)) {
      header = words;
      header.insert(header.begin(), "Mem:");
      log.pass();
    } else if (is_row_of_free(line, 1)) {
      std::vector<double> sizes;
      for (std::size_t i = 1; i < words.size(); ++i) {
        const auto size = read_quantity(words[i], '.');
        sizes.push_back((size ? size : read_quantity(words[i], ','))->value);
      }
      const bool is_rounded = !is_digits(words[1]);
      if (!is_rounded && sizes[0] < 200) fail("free -g is too coarse to show growth; record without -g");
      if (!is_rounded) bare_sizes.insert(bare_sizes.end(), sizes.begin(), sizes.begin() + 3);
      const bool has_header = header.size() == words.size() && header[2] == "used";
      const Words headings = has_header ? header : words_in(headings_for_sizes(sizes));
      // With -h, the difference of two large sizes would be mostly rounding.
      log.add(only_subject, word_under_each(headings, words),
              headings.back() != "available" ? "total free buffers cached"
              : is_rounded                   ? "used"
                                             : "total available");
    } else if (has_label_and_sizes(words, "Swap:", 3)) {
      log.add_to_last_row({{"swpd", words[2]}}, "swpd");
    } else if (has_label_and_sizes(words, "Low: High: Total: Comm:", 3) || line.starts_with("-/+")) {
      log.pass();
    }
  }
  log.infer_unit(columns, bare_sizes);
}

}  // namespace

const LogFormat free_log{"free", is_row_of_free, read_free, true};

}  // namespace heapsoak::series
