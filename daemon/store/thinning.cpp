#include "store/thinning.hpp"

#include <fmt/core.h>

namespace heapsoak {
namespace {

using namespace std::chrono_literals;

constexpr double rows_per_second = 100;
constexpr double rows_per_new_row = 4;
constexpr double rows_per_batch = 8000;
constexpr double rows_per_visit = 20;

constexpr Duration least_detailed_span = 10min;

// From this age on, a process keeps a row for each `step`.
struct Tier {
  Duration age;
  Duration step;
};
constexpr std::array<Tier, 4> tiers{{{24h * 365, 24h}, {24h * 32, 2h}, {24h + 10min, 10min}, {0s, 1min}}};

// A table's rows for one process. Of each step's rows the last stays, and so does the one with the highest
// of each of `levels`. `since_last` names figures that cover the time since the row before.
struct ThinnedTable {
  const char* table;
  std::vector<const char*> levels;
  std::vector<const char*> since_last;
};

struct StepRow {
  std::int64_t calls = 0;
  std::array<double, 3> levels{};
  bool stays = false;
};

class SeriesThinner {
 public:
  SeriesThinner(sqlite::Database& database, const ThinnedTable& series, std::int64_t process)
      : database_(database), series_(series), process_(process) {}

  // Gives the number of rows read.
  std::int64_t thin(Duration now, Duration detailed_span) {
    std::string columns = "calls, time_ns";
    for (const char* level : series_.levels) columns += fmt::format(", {}", level);
    sqlite::Statement rows = database_.prepare(
        fmt::format("SELECT {} FROM {} WHERE process = ? ORDER BY calls", columns, series_.table));
    std::int64_t read = 0;
    Duration step_ends{};
    for (rows.bind(process_); rows.next_row(); ++read) {
      const Duration time(rows.integer(1));
      if (now - time < detailed_span) break;
      if (time >= step_ends) {
        settle_step();
        const Duration step =
            std::ranges::find_if(tiers, [&](Tier tier) { return now - time >= tier.age; })->step;
        step_ends = (time / step + 1) * step;
      }
      StepRow& row = step_.emplace_back(StepRow{.calls = rows.integer(0), .stays = read == 0});
      for (std::size_t index = 0; index < series_.levels.size(); ++index)
        row.levels.at(index) = rows.real(static_cast<int>(2 + index));
    }
    settle_step();
    delete_gaps();
    return read;
  }

 private:
  void settle_step() {
    if (step_.empty()) return;
    // Ties go to the last row, which stays anyway.
    step_.back().stays = true;
    for (std::size_t index = 0; index < series_.levels.size(); ++index) {
      std::max_element(step_.rbegin(), step_.rend(), [&](const StepRow& first, const StepRow& second) {
        return first.levels.at(index) < second.levels.at(index);
      })->stays = true;
    }
    std::optional<std::int64_t> gap_from;
    for (const StepRow& row : step_) {
      if (!row.stays) gap_from = gap_from.value_or(row.calls);
      if (row.stays && gap_from) gaps_.emplace_back(*std::exchange(gap_from, std::nullopt), row.calls);
    }
    step_.clear();
  }

  void delete_gaps() {
    if (gaps_.empty()) return;
    std::vector<sqlite::Statement> steps;
    steps.reserve(series_.since_last.size() + 1);
    for (const char* column : series_.since_last) {
      steps.push_back(database_.prepare(fmt::format(
          "UPDATE {0} SET {1} = (SELECT max({1}) FROM {0} WHERE process = ?1 AND calls BETWEEN ?2 "
          "AND ?3) WHERE process = ?1 AND calls = ?3",
          series_.table, column)));
    }
    steps.push_back(database_.prepare(
        fmt::format("DELETE FROM {} WHERE process = ? AND calls >= ? AND calls < ?", series_.table)));
    for (const auto& [from, next_to_stay] : gaps_) {
      for (sqlite::Statement& step : steps) step.bind(process_).bind(from).bind(next_to_stay).run();
    }
  }

  sqlite::Database& database_;
  const ThinnedTable& series_;
  std::int64_t process_;
  std::vector<StepRow> step_;
  std::vector<std::pair<std::int64_t, std::int64_t>> gaps_;
};

}  // namespace

void Thinning::earn(std::size_t new_rows) {
  const Duration passed = run_.elapsed - earned_until_.value_or(run_.elapsed);
  earned_until_ = run_.elapsed;
  credit_ += rows_per_second * to_seconds(passed) + rows_per_new_row * static_cast<double>(new_rows);
}

bool Thinning::is_due() const { return credit_ >= rows_per_batch; }

void Thinning::work() {
  const std::int64_t highest = database_.query_integer("SELECT max(id) FROM processes");
  // A daemon that is restarted often must not always begin with the same ones.
  if (!last_visited_) last_visited_ = run_.elapsed.count() % (highest + 1);
  for (std::int64_t left = database_.query_integer("SELECT count(*) FROM processes"); left > 0 && credit_ > 0;
       --left) {
    std::int64_t next = 0;
    for (const std::int64_t after : {*last_visited_, std::int64_t{0}}) {
      if (next == 0)
        next = database_.query_integer(fmt::format("SELECT min(id) FROM processes WHERE id > {}", after));
    }
    last_visited_ = next;
    credit_ -= rows_per_visit + static_cast<double>(visit(next));
  }
  credit_ = std::min(credit_, 0.0);
}

bool Thinning::is_current(std::int64_t process) const {
  return std::ranges::find(run_.processes, process, &ProcessRecord::id) != run_.processes.end();
}

std::int64_t Thinning::visit(std::int64_t process) {
  static const std::array<ThinnedTable, 2> every_series{
      {{"samples",
        {"resident_bytes", "peak_resident_bytes", "live_bytes"},
        {"recent_p99_ticks", "recent_slowest_ticks"}},
       {"comparisons", {"aged_ticks / young_ticks"}, {}}}};
  const Duration detailed_span = is_current(process)
                                     ? std::clamp<Duration>(run_.detailed_span(), least_detailed_span, 24h)
                                     : least_detailed_span;
  // Its times count from its own start, and no time passes between starts.
  const Duration now(database_.query_integer(fmt::format(
      "SELECT sum(elapsed_ns) FROM starts WHERE id >= (SELECT start FROM processes WHERE id = {})",
      process)));
  // Only a cell's latest process is ever judged again.
  if (!is_current(process))
    database_.execute(fmt::format("DELETE FROM group_samples WHERE process = {}", process));
  std::int64_t read = 0;
  for (const ThinnedTable& series : every_series)
    read += SeriesThinner(database_, series, process).thin(now, detailed_span);
  return read;
}

void Thinning::forget_forebears_of(std::int64_t process) {
  sqlite::Statement& rows = database_.prepared(
      "SELECT old.id FROM processes new JOIN processes old USING (workload, allocator, role) "
      "JOIN starts ON starts.id = old.start "
      "WHERE new.id = ?1 AND old.generation IN (new.generation - ?2, new.generation - ?3) "
      "AND json_extract(plan, '$.serving') AND (old.generation = new.generation - ?2 OR "
      "(SELECT coalesce(max(time_ns) - min(time_ns), 0) FROM samples WHERE process = old.id) < ?4)");
  std::vector<std::int64_t> outdated;
  for (rows.bind(process).bind(most_generations).bind(most_short_generations).bind(short_life.count());
       rows.next_row();)
    outdated.push_back(rows.integer(0));
  for (const std::int64_t each : outdated) {
    if (!is_current(each)) forget(each);
  }
}

std::set<std::string> Thinning::forget_departed() {
  const std::vector<std::string> names = names_of(run_.plan->workloads);
  const std::set<std::string> planned(names.begin(), names.end());
  std::set<std::string> forgotten;
  std::size_t departed = 0;
  for (auto rows = database_.prepare("SELECT workload FROM processes GROUP BY 1 ORDER BY max(id) DESC");
       rows.next_row();) {
    if (!planned.contains(rows.text(0)) && ++departed > most_departed) forgotten.insert(rows.text(0));
  }
  for (const std::string& name : forgotten) {
    std::vector<std::int64_t> lives;
    sqlite::Statement rows = database_.prepare("SELECT id FROM processes WHERE workload = ?");
    for (rows.bind(name); rows.next_row();) lives.push_back(rows.integer(0));
    for (const std::int64_t life : lives) forget(life);
  }
  return forgotten;
}

void Thinning::forget(std::int64_t process) {
  database_.execute(fmt::format(
      "DELETE FROM samples WHERE process = {0}; DELETE FROM checkpoints WHERE process = {0}; "
      "DELETE FROM comparisons WHERE process = {0}; DELETE FROM group_samples WHERE process = {0}; "
      "DELETE FROM starts WHERE id = (SELECT start FROM processes WHERE id = {0}) "
      "AND NOT EXISTS (SELECT 1 FROM processes WHERE start = starts.id AND id != {0}); "
      "DELETE FROM processes WHERE id = {0}",
      process));
}

}  // namespace heapsoak
