#include "series/roles.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_set>

#include "base/error.hpp"
#include "series/logs/stamps.hpp"
#include "series/spare.hpp"

namespace heapsoak::series {
namespace {

using Indexes = std::vector<std::size_t>;

constexpr std::string_view time_words =
    "time timestamp datetime date ts t epoch unixtime elapsed uptime zeit datum";
constexpr std::string_view time_qualifiers =
    "unix utc stamp since start of sample wall s sec secs second seconds ms msec millis milliseconds us ns "
    "min mins minute minutes h hr hrs hour hours day days";
constexpr std::string_view counter_words =
    "index idx i n no nr row sample step round iteration iter call calls";
constexpr std::string_view identity_numbers = "pid tid id port";
constexpr std::string_view identity_words =
    "series name metric host hostname server instance node pod container process service job app workload "
    "allocator";
// In order of preference, for a long table with several columns of numbers.
constexpr std::array<std::string_view, 3> value_words{"rss resident vmrss pss", "value memory mem heap",
                                                      "bytes used usage working"};
// Beside one of those, these name something else than the memory that is in use now.
constexpr std::string_view other_figure_words =
    "limit limits request requests requested total capacity quota max peak hwm min free avail available cache "
    "cached buffers virtual swap shared file shmem cpu net network rx tx sent received in out read write written disk io";

bool has_only_words(const Column& column, std::string_view list, std::string_view other_list = {}) {
  const std::vector<std::string> words = words_of(column.name);
  return column.named && !words.empty() && std::ranges::all_of(words, [&](const std::string& word) {
           return is_one_of(word, list) || is_one_of(word, other_list);
         });
}

// "elapsed_ms" is a time axis; "response time" is not.
bool is_named_as_time(const Column& column) { return has_only_words(column, time_words, time_qualifiers); }

bool is_identity_number(const Column& column) {
  return has_only_words(column, identity_numbers, identity_words) && has_word(column.name, identity_numbers);
}

template <typename Test>
Indexes columns_where(const Table& table, Test test) {
  Indexes found;
  for (std::size_t i = 0; i < table.columns().size(); ++i) {
    if (test(table.columns()[i], i)) found.push_back(i);
  }
  return found;
}

std::optional<Moment> first_moment(const Table& table, std::size_t column) {
  for (std::size_t row = 0; row < table.size(); ++row) {
    if (const auto moment = scan_moment(table.cell(row, column))) return moment;
  }
  return std::nullopt;
}

TimeColumns with_clock(const Table& table, std::size_t column) {
  const auto kind_is = [&](std::size_t i, bool date, bool clock) {
    if (i >= table.columns().size() || table.columns()[i].content != Content::times) return false;
    const auto moment = first_moment(table, i);
    return moment->has_date == date && moment->has_clock == clock;
  };
  for (const std::size_t other : {column + 1, column - 1}) {
    if (kind_is(column, true, false) && kind_is(other, false, true)) return {column, other};
    if (kind_is(other, true, false) && kind_is(column, false, true)) return {other, column};
  }
  return {column};
}

// How often a column's numbers or times go each way, from row to row.
struct Steps {
  std::size_t ups = 0;
  std::size_t downs = 0;
  double least = HUGE_VAL;
  double most = -HUGE_VAL;
  bool has_sizes = false;

  // But for a few fresh starts, as a time does.
  bool run_one_way() const { return !has_sizes && std::max(ups, downs) > 9 * std::min(ups, downs); }
  bool are_in_no_order() const { return 2 * std::min(ups, downs) > std::max(ups, downs) && ups + downs >= 9; }
  bool count_from_1970() const {
    return std::ranges::any_of(std::array{1.0, 1e3, 1e6, 1e9}, [&](double unit) {
      return least > 1.2e9 * unit && most < 2.5e9 * unit && most < 1.03 * least;
    });
  }
};

Steps steps_of(const Table& table, std::size_t column) {
  Steps steps;
  std::optional<double> before;
  for (std::size_t row = 0; row < table.size(); ++row) {
    const std::string_view cell = table.cell(row, column);
    std::optional<Quantity> now;
    if (table.columns()[column].content != Content::times) {
      now = read_quantity(cell, '.');
      if (!now) now = read_quantity(cell, ',');
    } else if (const auto moment = scan_moment(cell)) {
      const auto time = epoch_seconds(*moment, DateOrder::day_first);
      now = Quantity{time ? *time : epoch_seconds(*moment, DateOrder::month_first).value_or(0)};
    }
    if (!now) continue;
    steps.has_sizes = steps.has_sizes || now->unit == ValueUnit::bytes;
    if (before && now->value != *before) ++(now->value > *before ? steps.ups : steps.downs);
    before = now->value;
    steps.least = std::min(steps.least, now->value);
    steps.most = std::max(steps.most, now->value);
  }
  return steps;
}

bool runs_one_way(const Table& table, std::size_t column) { return steps_of(table, column).run_one_way(); }

// A spreadsheet's or a data frame's row numbers.
bool counts_rows(const Table& table, std::size_t column) {
  const Column& about = table.columns()[column];
  if (has_only_words(about, counter_words)) return runs_one_way(table, column);
  return column == 0 && !about.named && table.cell(table.size() - 1, 0) == std::to_string(table.size() - 1);
}

std::size_t count_groups(const Table& table, const Indexes& rows, const Indexes& groups) {
  std::unordered_set<std::string> names;
  for (const std::size_t row : rows) names.insert(group_name(table, row, groups));
  return names.size();
}

// Labels that take turns, or share a time, name series. One that changes now and then is a remark.
bool names_series(const Table& table, std::size_t column, const std::vector<double>& times,
                  const Indexes& rows) {
  std::size_t changes = 0;
  std::size_t changes_at_one_time = 0;
  std::size_t filled = 0;
  for (std::size_t i = 1; i < rows.size(); ++i) {
    filled += table.cell(rows[i], column).empty() ? 0 : 1;
    if (table.cell(rows[i], column) == table.cell(rows[i - 1], column)) continue;
    ++changes;
    changes_at_one_time += times[rows[i]] == times[rows[i - 1]] ? 1 : 0;
  }
  if (changes == 0 || 2 * filled < rows.size()) return false;
  if (2 * changes_at_one_time >= changes) return true;
  const Column& about = table.columns()[column];
  // A process that restarts gets a new number, and is still one series.
  if (has_word(about.name, identity_words) && !is_identity_number(about)) return true;
  return 3 * changes > rows.size() && 5 * count_groups(table, rows, {column}) <= rows.size() &&
         !has_word(about.name, "status state phase note notes comment event level");
}

Indexes find_groups(const Table& table, const Indexes& candidates, const std::vector<double>& times,
                    const Indexes& rows) {
  Indexes groups;
  std::ranges::copy_if(candidates, std::back_inserter(groups),
                       [&](std::size_t column) { return names_series(table, column, times, rows); });
  if (groups.size() < 2) return groups;
  // A column that tells no more series apart would only lengthen their names. Numbers go first.
  const std::size_t count = count_groups(table, rows, groups);
  Indexes order(groups.rbegin(), groups.rend());
  std::ranges::stable_partition(
      order, [&](std::size_t i) { return table.columns()[i].content == Content::numbers; });
  for (const std::size_t column : order) {
    Indexes others = groups;
    std::erase(others, column);
    if (count_groups(table, rows, others) == count) groups = others;
  }
  return groups;
}

std::size_t choose_one_value(const Table& table, const Indexes& numbers) {
  for (const std::string_view words : value_words) {
    Indexes named = numbers;
    std::erase_if(named, [&](std::size_t column) {
      const std::string& name = table.columns()[column].name;
      return !has_word(name, words) || has_word(name, other_figure_words);
    });
    if (named.size() == 1) return named.front();
    if (!named.empty()) break;
  }
  fail("several columns could be the value: {}; choose one or more with --value", table.list(numbers));
}

// Rows of `ps` without their header have ids, arguments and elapsed times among their numbers.
void refuse_nameless_choice(const Table& table, const Indexes& numbers, const Indexes& labels,
                            const std::vector<double>& times, const Indexes& rows) {
  if (numbers.size() < 2 || table.columns()[numbers.front()].named || rows.empty()) return;
  const auto keeps_time = [&](std::size_t column) {
    const Steps steps = steps_of(table, column);
    const double span = times[rows.back()] - times[rows.front()];
    return steps.count_from_1970() ||
           (steps.downs == 0 && span > 10 && std::abs(steps.most - steps.least - span) < 1.5);
  };
  if (!labels.empty() || std::ranges::any_of(numbers, keeps_time))
    fail("it has no header to tell which of {} is memory; choose one or more with --value",
         table.list(numbers));
}

Indexes find_columns(const Table& table, const std::vector<std::string>& names, std::string_view flag) {
  Indexes found;
  for (const std::string& name : names) {
    const std::size_t column = table.find_column(name, flag);
    if (std::ranges::count(found, column) == 0) found.push_back(column);
  }
  return found;
}

// A table may also have the time at which a process began, or that which it or a request has taken.
std::size_t best_time_among(const Table& table, const Indexes& candidates) {
  if (candidates.size() == 1) return candidates.front();
  const auto merit = [&](std::size_t column) {
    const TimeColumns both = with_clock(table, column);
    const Steps steps = steps_of(table, column);
    const bool moves = both.clock || steps.ups + steps.downs > 0;
    const bool is_clock_time = both.clock || steps.least > 9e8;
    return std::tuple(moves, !steps.are_in_no_order(), is_clock_time,
                      !has_word(table.columns()[column].name, "start started created"));
  };
  return std::ranges::max(candidates, {}, merit);
}

[[noreturn]] void ask_for_time(const Table& table) {
  fail("cannot tell which column is the time; pass --time with one of {}",
       table.list(columns_where(table, [](const Column&, std::size_t) { return true; })));
}

// With no name to go by: the first numbers, if they run one way and no others are more like a time.
std::size_t unnamed_time(const Table& table) {
  for (std::size_t column = 0; column < table.columns().size(); ++column) {
    if (looks_like_date(table.cell(0, column)))
      reject_cell(table, 0, column, fmt::format("is not a date that can be read; {}", advice_on_language));
  }
  const Indexes numbers = columns_where(table, [](const Column& column, std::size_t) {
    return column.content == Content::numbers && !is_identity_number(column);
  });
  const auto is_value = [&](std::size_t column) {
    const std::string& name = table.columns()[column].name;
    return std::ranges::any_of(value_words, [&](auto words) { return has_word(name, words); }) ||
           sense_of(name) != Sense::in_use || bytes_in_unit_of(name, {});
  };
  if (numbers.empty() || is_value(numbers[0]) || !runs_one_way(table, numbers[0])) ask_for_time(table);
  const auto is_since_1970 = [&](std::size_t column) {
    const Steps steps = steps_of(table, column);
    return !is_value(column) && steps.run_one_way() && steps.count_from_1970();
  };
  if (!counts_rows(table, numbers[0]) && !is_since_1970(numbers[0]) &&
      std::ranges::any_of(numbers, is_since_1970))
    ask_for_time(table);
  return numbers[0];
}

}  // namespace

bool has_value(const Table& table, const Roles& roles, std::size_t row) {
  const auto is_filled = [&](std::size_t column) { return !is_missing(table.cell(row, column)); };
  return std::ranges::any_of(roles.values, is_filled) ||
         (roles.machine && std::ranges::all_of(roles.machine->added, is_filled) &&
          std::ranges::all_of(roles.machine->subtracted, is_filled));
}

std::string group_name(const Table& table, std::size_t row, const Indexes& groups) {
  std::string name;
  for (const std::size_t& column : groups)
    (name += &column == groups.data() ? "" : "/") += table.cell(row, column);
  return name;
}

TimeColumns choose_time(const Table& table, const CsvOptions& options) {
  if (options.time) return with_clock(table, table.find_column(*options.time, "--time"));
  if (table.columns().size() < 2) {
    fail(
        "found one column, but a series needs a time and a value; if the cells are separated, pass --delimiter");
  }
  Indexes candidates = columns_where(table, [](const Column& column, std::size_t) {
    return column.content == Content::times || (column.content != Content::empty && is_named_as_time(column));
  });
  if (candidates.empty()) return {unnamed_time(table)};
  std::ranges::stable_sort(candidates, {}, [&](std::size_t i) {
    return std::pair(!is_named_as_time(table.columns()[i]), table.columns()[i].content != Content::times);
  });
  const std::size_t chosen = best_time_among(table, candidates);
  // In "step,time,rss" the time may be what each step took.
  const auto counts_steps = [&](const Column& column, std::size_t i) {
    return i != chosen && column.named && counts_rows(table, i);
  };
  if (!columns_where(table, counts_steps).empty()) {
    if (const Steps steps = steps_of(table, chosen); steps.are_in_no_order() && steps.least < 9e8)
      ask_for_time(table);
  }
  return with_clock(table, chosen);
}

Roles choose_roles(const Table& table, const TimeColumns& time, const std::vector<double>& times,
                   const Indexes& rows, const CsvOptions& options) {
  Roles roles{find_columns(table, options.values, "--value"),
              find_columns(table, options.groups.value_or(std::vector<std::string>{}), "--group")};
  const auto is_free = [&](std::size_t i) {
    return i != time.main && i != time.clock &&
           std::ranges::count(roles.values, i) + std::ranges::count(roles.groups, i) == 0;
  };
  if (std::ranges::count(roles.values, time.main) + std::ranges::count(roles.groups, time.main) > 0) {
    fail("{} is the time, so it cannot be a value or a group; see --time", table.list({time.main}));
  }
  const Indexes labels = columns_where(table, [&](const Column& column, std::size_t i) {
    return is_free(i) && (column.content == Content::text || is_identity_number(column));
  });
  if (roles.values.empty()) {
    Indexes numbers = columns_where(table, [&](const Column& column, std::size_t i) {
      return is_free(i) && column.content == Content::numbers && !is_identity_number(column) &&
             !(is_named_as_time(column) && runs_one_way(table, i)) && !counts_rows(table, i);
    });
    if (numbers.empty()) {
      fail("no column beside the time, {}, holds numbers; --time and --value choose columns",
           table.list({time.main}));
    }
    refuse_nameless_choice(table, numbers, labels, times, rows);
    const bool is_long = numbers.size() > 1 &&
                         !(options.groups ? roles.groups : find_groups(table, labels, times, rows)).empty();
    roles.machine = find_machine_columns(table, numbers, options);
    if (roles.machine) {
      std::erase_if(numbers, [&](std::size_t i) {
        return std::ranges::count(roles.machine->replaced, i) > 0 ||
               (is_long && !has_word(table.columns()[i].name, memory_words));
      });
    }
    roles.values = is_long && !roles.machine ? Indexes{choose_one_value(table, numbers)} : numbers;
  }
  if (!options.groups) {
    // Summary rows have no value, and their labels must not split the series.
    Indexes filled = rows;
    std::erase_if(filled, [&](std::size_t row) { return !has_value(table, roles, row); });
    roles.groups = find_groups(table, labels, times, filled);
  }
  return roles;
}

}  // namespace heapsoak::series
