#include "store/job_time.hpp"

#include "base/error.hpp"
#include "base/log.hpp"
#include "store/schema.hpp"

namespace heapsoak {

void note_further_time(const fs::path& folder, RunRecord& run, Duration time) {
  run.further_time = time;
  try {
    sqlite::Database database(folder / schema::file_name, sqlite::Database::Access::write);
    database.prepare("UPDATE starts SET further_ns = ? WHERE id = (SELECT max(id) FROM starts)")
        .bind(time.count())
        .run();
  } catch (const Error& error) {
    log::warn(fmt::format("The job's time could not be stored: {}", error.what()));
  }
}

}  // namespace heapsoak
