#pragma once

#include "record/run_record.hpp"
#include "store/sqlite.hpp"

namespace heapsoak {

// Keeps run.db small over weeks. It goes round the stored processes a few at a time, and makes old samples
// sparser without losing their peaks.
class Thinning {
 public:
  // Of one cell, or of one workload's twins. So a crash loop does not push out the long life before it.
  static constexpr std::int64_t most_generations = 1000;
  static constexpr std::int64_t most_short_generations = 20;
  static constexpr std::size_t most_departed = 1000;
  static constexpr Duration short_life = std::chrono::hours(1);

  Thinning(sqlite::Database& database, const RunRecord& run) : database_(database), run_(run) {}

  // Each second of the run and each new row pay for reading some rows.
  void earn(std::size_t new_rows);
  bool is_due() const;
  // Call these two inside a transaction.
  void work();
  // Deletes the generations of a daemon's cell that a new process makes one too many.
  void forget_forebears_of(std::int64_t process);
  // Deletes a daemon's workloads that have left its plan, but for the latest. Gives their names.
  std::set<std::string> forget_departed();

 private:
  bool is_current(std::int64_t process) const;
  std::int64_t visit(std::int64_t process);
  void forget(std::int64_t process);

  sqlite::Database& database_;
  const RunRecord& run_;
  std::optional<Duration> earned_until_;
  double credit_ = 0;
  std::optional<std::int64_t> last_visited_;
};

}  // namespace heapsoak
