#include "store/tuning_store.hpp"

#include "base/error.hpp"
#include "config/masking.hpp"
#include "record/encoding.hpp"
#include "store/schema.hpp"

namespace heapsoak::tune {

void write_tuning(const fs::path& folder, Tuning tuning) {
  for (Candidate& candidate : tuning.candidates)
    candidate.allocator.env = masked_settings(candidate.allocator.env);
  sqlite::Database database(folder / schema::file_name, sqlite::Database::Access::write);
  database.execute("PRAGMA synchronous = NORMAL");
  database
      .prepare(
          "INSERT INTO tunings VALUES ((SELECT max(id) FROM starts), ?, ?) "
          "ON CONFLICT (start, workload) DO UPDATE SET tuning = excluded.tuning")
      .bind(tuning.workload)
      .bind(encoding::encode(tuning))
      .run();
}

Tunings read_tunings(const fs::path& folder) {
  sqlite::Database database = schema::open_to_read(folder).value();
  Tunings tunings;
  for (auto rows = database.prepare(
           "SELECT tuning FROM tunings WHERE start = (SELECT max(id) FROM starts) ORDER BY rowid");
       rows.next_row();) {
    const Tuning& read = tunings.emplace_back(encoding::decode<Tuning>(rows.text(0)));
    const auto has_candidate = [&](const Trial& trial) { return trial.candidate < read.candidates.size(); };
    if (read.candidates.empty() || !std::ranges::all_of(read.trials, has_candidate))
      fail("{} is damaged: a trial has no candidate", (folder / schema::file_name).string());
  }
  return tunings;
}

}  // namespace heapsoak::tune
