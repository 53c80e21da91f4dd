#include <algorithm>

#include "base/error.hpp"
#include "series/logs/formats.hpp"
#include "tabular/numbers.hpp"

namespace heapsoak::series {
namespace {

bool is_vmstats_header(std::string_view line, std::size_t) {
  const Words words = words_in(line);
  return words.size() > 10 && words[0] == "r" && (words[1] == "b" || words[2] == "swpd") &&
         !has_digit(words[2]);
}

// Its sizes mean nothing apart: free memory falls as the page cache fills.
void require_cache(const Words& headings, const ToolLog& log) {
  if (log.has_wanted_columns() || (headings[3] == "free" && headings[4] == "buff" && headings[5] == "cache"))
    return;
  if (headings[4] == "inact" && headings[5] == "active")
    fail("vmstat -a does not tell the page cache from memory in use; record without -a");
  fail("the header of vmstat on line {} lacks free, buff and cache; {}", log.line_number(),
       advice_on_language);
}

// On a machine that is at work, some page comes or goes.
class FreezeCheck {
 public:
  void restart() { is_after_header_ = true; }

  void add(const Words& row) {
    have_sizes_changed_ |= !last_.empty() && !std::equal(row.begin() + 2, row.begin() + 6, last_.begin() + 2);
    if (!std::exchange(is_after_header_, false)) {
      ++repeats_;
      has_work_changed_ |= !std::equal(row.begin() + 6, row.begin() + 11, last_.begin() + 6);
    }
    last_ = row;
  }

  void refuse_if_frozen() const {
    if (repeats_ >= 9 && has_work_changed_ && !have_sizes_changed_) {
      fail(
          "vmstat repeats its first sizes in every row while the machine works, as that of procps 4.0.2 does "
          "whatever they are; log a loop of `date; free` instead");
    }
  }

 private:
  Words last_;
  std::size_t repeats_ = 0;
  bool is_after_header_ = true;
  bool have_sizes_changed_ = false;
  bool has_work_changed_ = false;
};

// With -t the time comes last, under the name of its zone.
void read_vmstat(ToolLog& log) {
  Words headings;
  std::vector<double> sizes;
  FreezeCheck freeze;
  while (log.next()) {
    const std::string_view line = log.after_stamp();
    const Words words = words_in(line);
    if (is_vmstats_header(line, 1)) {
      require_cache(headings = words, log);
      freeze.restart();
      log.pass();
    } else if (!has_digit(line)) {
      log.pass();
    } else if (!headings.empty() && words.size() >= headings.size() &&
               std::all_of(words.begin(), words.begin() + 10, looks_like_number)) {
      const std::string_view last(words[headings.size() - 1].begin(), line.end());
      if (auto time = time_on_line(last)) {
        log.set_stamp(std::move(time));
      } else if (!is_digits(last)) {
        continue;
      }
      log.add(only_subject, word_under_each(headings, words), "swpd free buff cache");
      freeze.add(words);
      for (std::size_t i = 3; i < 6; ++i)
        sizes.push_back(read_quantity(words[i], '.').value_or(Quantity{}).value);
    }
  }
  if (!log.has_wanted_columns()) freeze.refuse_if_frozen();
  log.infer_unit("swpd free buff cache inact active", sizes);
}

}  // namespace

const LogFormat vmstat_log{"vmstat", is_vmstats_header, read_vmstat, true};

}  // namespace heapsoak::series
