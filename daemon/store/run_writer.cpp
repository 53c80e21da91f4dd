#include "store/run_writer.hpp"

#include "store/encoding.hpp"
#include "store/schema.hpp"

namespace heapsoak {
namespace {

std::string sql_to_insert_a_sample() {
  std::string places = "?";
  for (std::size_t i = 0; i < schema::counter_columns.size() + schema::figure_columns.size(); ++i)
    places += ", ?";
  return fmt::format("INSERT OR REPLACE INTO samples (process, {}) VALUES ({})", schema::sample_columns(),
                     places);
}

}  // namespace

using encoding::encode;

RunWriter::RunWriter(const fs::path& folder, RunRecord& run)
    : run_(run), database_(folder / schema::file_name, sqlite::Database::Access::write) {
  const bool is_new = database_.query_integer("SELECT count(*) FROM sqlite_schema") == 0;
  if (!is_new) schema::check_format(database_, folder / schema::file_name);
  // Readers never block a write-ahead log, and a commit to it survives kill -9 without waiting for the disk.
  database_.execute("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; BEGIN");
  if (is_new) schema::create(database_);
  insert_start();
  database_.execute("COMMIT");
}

void RunWriter::insert_start() {
  start_ = database_.query_integer("SELECT max(id) FROM starts") + 1;
  sqlite::Statement start = database_.prepare("INSERT INTO starts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 0, ?)");
  start.bind(start_).bind(run_.started_at).bind(run_.heapsoak_version).bind(run_.plan.config_text);
  start.bind(encode(run_.plan))
      .bind(encode(run_.machine))
      .bind(run_.clock.name())
      .bind(run_.clock.seconds_per_tick);
  start.bind(name_of(run_.state)).bind(encode(run_.warnings)).run();
  sqlite::Statement insert = database_.prepare(
      "INSERT INTO processes (start, workload, allocator, role, state, generation) "
      "SELECT ?1, ?2, ?3, ?4, ?5, coalesce(max(generation), 0) + 1 FROM processes "
      "WHERE workload = ?2 AND allocator = ?3 AND role = ?4 RETURNING id, generation");
  for (ProcessRecord& process : run_.processes) {
    insert.bind(start_).bind(process.workload).bind(process.allocator).bind(name_of(process.role));
    for (insert.bind(encode(process.state)); insert.next_row();) {
      process.id = insert.integer(0);
      process.generation = insert.integer(1);
    }
  }
}

void RunWriter::write_waiting_rows(std::span<const ProcessRecord* const> states) {
  static const std::string sample_sql = sql_to_insert_a_sample();
  for (const ProcessRecord* process : renewed_) {
    for (const char* table : {"samples", "checkpoints", "comparisons"})
      database_.execute(fmt::format("DELETE FROM {} WHERE process = {}", table, process->id));
    const std::string state = encode(process->state);
    sqlite::Statement& update =
        database_.prepared("UPDATE processes SET generation = ?, state = ? WHERE id = ?");
    update.bind(process->generation).bind(state).bind(process->id).run();
  }
  sqlite::Statement& insert = database_.prepared(sample_sql);
  for (const auto& [process, sample] : samples_) {
    insert.bind(process);
    for (const auto& column : schema::counter_columns) insert.bind(sample.*column.member);
    for (const auto& column : schema::figure_columns) insert.bind(sample.*column.member);
    insert.run();
  }
  sqlite::Statement& checkpoint =
      database_.prepared("INSERT OR REPLACE INTO checkpoints VALUES (?, ?, ?, ?)");
  for (const auto& [process, point] : checkpoints_) {
    const std::string latency = encode(point.latency);
    checkpoint.bind(process).bind(point.calls).bind(point.faults).bind(latency).run();
  }
  sqlite::Statement& comparison =
      database_.prepared("INSERT OR REPLACE INTO comparisons VALUES (?, ?, ?, ?, ?, ?)");
  for (const auto& [process, pair] : comparisons_) {
    comparison.bind(process).bind(pair.calls).bind(pair.time_ns).bind(pair.young_generation);
    comparison.bind(pair.aged_ticks).bind(pair.young_ticks).run();
  }
  sqlite::Statement& state = database_.prepared("UPDATE processes SET state = ? WHERE id = ?");
  for (const ProcessRecord* process : states) state.bind(encode(process->state)).bind(process->id).run();
  const std::string warnings = encode(run_.warnings);
  sqlite::Statement& start =
      database_.prepared("UPDATE starts SET state = ?, elapsed_ns = ?, warnings = ? WHERE id = ?");
  start.bind(name_of(run_.state)).bind(run_.elapsed.count()).bind(warnings).bind(start_).run();
}

void RunWriter::flush(std::size_t most_states) {
  const auto states = std::span(changed_).first(std::min(most_states, changed_.size()));
  database_.execute("BEGIN");
  try {
    write_waiting_rows(states);
    database_.execute("COMMIT");
  } catch (const Error&) {
    if (database_.in_transaction()) database_.execute("ROLLBACK");
    throw;
  }
  renewed_.clear();
  samples_.clear();
  checkpoints_.clear();
  comparisons_.clear();
  changed_.erase(changed_.begin(), changed_.begin() + std::ssize(states));
}

void RunWriter::mark_changed(const ProcessRecord& process) {
  if (std::ranges::find(changed_, &process) == changed_.end()) changed_.push_back(&process);
}

void RunWriter::renew(ProcessRecord& process) {
  process = {process.id, process.workload, process.allocator, process.role, process.generation + 1};
  const auto is_its = [&](const auto& row) { return row.first == process.id; };
  std::erase_if(samples_, is_its);
  std::erase_if(checkpoints_, is_its);
  std::erase_if(comparisons_, is_its);
  renewed_.insert(&process);
}

void RunWriter::close() {
  flush(changed_.size());
  try {
    database_.execute("PRAGMA journal_mode = DELETE");
  } catch (const Error&) {
    // Someone is reading it. All is in the log, which the last of them folds in.
    return;
  }
}

}  // namespace heapsoak
