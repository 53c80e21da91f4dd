#include "store/run_writer.hpp"

#include "base/text.hpp"
#include "config/masking.hpp"
#include "record/encoding.hpp"
#include "store/schema.hpp"

namespace heapsoak {
namespace {

// `keys` are the columns before those of the sample.
std::string sql_to_insert_a_sample(const char* table, const std::vector<std::string>& keys) {
  const std::vector<std::string> places(keys.size() + counter_columns.size() + figure_columns.size(), "?");
  return fmt::format("INSERT OR REPLACE INTO {} ({}, {}) VALUES ({})", table, join(keys, ", "),
                     schema::sample_columns(), join(places, ", "));
}

void insert_sample(sqlite::Statement& insert, const Sample& sample) {
  for (const auto& column : counter_columns) insert.bind(sample.*column.member);
  for (const auto& column : figure_columns) insert.bind(sample.*column.member);
  insert.run();
}

}  // namespace

using encoding::encode;

RunWriter::RunWriter(const fs::path& folder, RunRecord& run)
    : run_(run), database_(folder / schema::file_name, sqlite::Database::Access::write) {
  schema::check_format(database_, folder);
  // Readers never block a write-ahead log, and a commit to it survives kill -9 without waiting for the disk.
  database_.execute(
      "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 16000000");
  database_.transact([&] {
    schema::bring_up_to_date(database_);
    insert_start();
    write_states({});
  });
  urgent_.clear();
  entered_.clear();
}

void RunWriter::insert_start() {
  start_ = database_.query_integer("SELECT max(id) FROM starts") + 1;
  sqlite::Statement start = database_.prepare(
      "INSERT INTO starts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 0, ?, ?, 0, nullif(?, ''), ?)");
  const Plan plan = masked(*run_.plan);
  start.bind(start_).bind(run_.started_at).bind(run_.heapsoak_version).bind(plan.config_text);
  start.bind(encoding::encode_plan(plan, run_.facts))
      .bind(encode(run_.machine))
      .bind(run_.clock.name())
      .bind(run_.clock.seconds_per_tick);
  start.bind(name_of(run_.state)).bind(encode(run_.warnings)).bind(name_of(run_.job));
  start.bind(run_.commit.value_or(Commit{}).id)
      .bind(run_.commit ? Figure(run_.commit->is_dirty ? 1 : 0) : Figure())
      .run();
  last_id_ = database_.query_integer("SELECT max(id) FROM processes");
  for (auto rows = database_.prepare(
           "SELECT workload, allocator, role, max(generation) FROM processes GROUP BY 1, 2, 3");
       rows.next_row();)
    generations_[{rows.text(0), rows.text(1), rows.text(2)}] = rows.integer(3);
  for (ProcessRecord& process : run_.processes) enter(process);
}

RunWriter::ProcessRow RunWriter::row_of(const ProcessRecord& process) {
  return {process.id,
          {process.workload, process.allocator, std::string(name_of(process.role))},
          process.generation,
          encode(process.state)};
}

void RunWriter::enter(ProcessRecord& process) {
  process.id = ++last_id_;
  process.generation =
      ++generations_[{process.workload, process.allocator, std::string(name_of(process.role))}];
  entered_.insert(process.id);
  mark_urgent(process);
}

void RunWriter::let_go(const ProcessRecord& process) {
  std::erase(changed_, &process);
  among_changed_.erase(&process);
  urgent_.erase(&process);
  gone_.push_back(row_of(process));
  if (gone_.size() <= most_waiting_ends) return;
  const auto is_lost = [lost = gone_.front().id](const auto& row) { return row.first == lost; };
  std::erase_if(samples_, is_lost);
  std::erase_if(group_samples_, is_lost);
  std::erase_if(checkpoints_, is_lost);
  std::erase_if(comparisons_, is_lost);
  entered_.erase(gone_.front().id);
  gone_.pop_front();
}

void RunWriter::write_process(const ProcessRow& row) {
  const auto& [workload, allocator, role] = row.lineage;
  sqlite::Statement& insert = database_.prepared(
      "INSERT INTO processes VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET state = "
      "excluded.state");
  insert.bind(row.id)
      .bind(start_)
      .bind(workload)
      .bind(allocator)
      .bind(role)
      .bind(row.generation)
      .bind(row.state)
      .run();
}

void RunWriter::write_series() {
  static const std::string sample_sql = sql_to_insert_a_sample("samples", {"process"});
  static const std::string group_sql = sql_to_insert_a_sample("group_samples", {"process", "program"});
  for (const auto& [process, sample] : samples_)
    insert_sample(database_.prepared(sample_sql).bind(process), sample);
  for (const auto& [process, row] : group_samples_) {
    insert_sample(database_.prepared(group_sql).bind(process).bind(row.group), row.sample);
    if (row.kept_ages.empty()) continue;
    database_
        .prepared(
            "DELETE FROM group_samples WHERE process = ? AND program = ? AND calls NOT IN (SELECT value FROM json_each(?))")
        .bind(process)
        .bind(row.group)
        .bind(row.kept_ages)
        .run();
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
    comparison.bind(process).bind(pair.age).bind(pair.time_ns).bind(pair.young_generation);
    comparison.bind(pair.aged_ticks).bind(pair.young_ticks).run();
  }
}

void RunWriter::write_states(std::span<const ProcessRecord* const> changed) {
  for (const ProcessRow& row : gone_) write_process(row);
  for (const ProcessRecord* process : urgent_) write_process(row_of(*process));
  for (const ProcessRecord* process : changed) write_process(row_of(*process));
  for (const std::int64_t process : entered_) thinning_.forget_forebears_of(process);
  if (plan_changed_) {
    sqlite::Statement update = database_.prepare("UPDATE starts SET config = ?, plan = ? WHERE id = ?");
    const Plan plan = masked(*run_.plan);
    update.bind(plan.config_text).bind(encoding::encode_plan(plan, run_.facts)).bind(start_).run();
  }
  if (plan_changed_ && run_.plan->serving && run_.plan->finds_services) {
    const std::set<std::string> forgotten = thinning_.forget_departed();
    std::erase_if(generations_,
                  [&](const auto& each) { return forgotten.contains(std::get<0>(each.first)); });
  }
  const std::string warnings = encode(run_.warnings);
  sqlite::Statement& start =
      database_.prepared("UPDATE starts SET state = ?, elapsed_ns = ?, warnings = ? WHERE id = ?");
  start.bind(name_of(run_.state)).bind(run_.elapsed.count()).bind(warnings).bind(start_).run();
}

void RunWriter::flush(std::size_t most_states) {
  const auto states = std::span(changed_).first(std::min(most_states, changed_.size()));
  database_.transact([&] {
    write_series();
    write_states(states);
  });
  thinning_.earn(samples_.size() + comparisons_.size());
  plan_changed_ = false;
  entered_.clear();
  gone_.clear();
  urgent_.clear();
  samples_.clear();
  group_samples_.clear();
  checkpoints_.clear();
  comparisons_.clear();
  for (const ProcessRecord* process : states) among_changed_.erase(process);
  changed_.erase(changed_.begin(), changed_.begin() + std::ssize(states));
  if (thinning_.is_due()) database_.transact([&] { thinning_.work(); });
}

void RunWriter::add(const ProcessRecord& process, std::int64_t group, std::span<const Sample> kept,
                    bool was_thinned) {
  std::vector<std::string> ages;
  if (was_thinned)
    std::ranges::transform(kept, std::back_inserter(ages),
                           [](const Sample& each) { return std::to_string(each.age); });
  keep(group_samples_, process, GroupRow{group, kept.back(), was_thinned ? "[" + join(ages, ",") + "]" : ""});
}

void RunWriter::mark_changed(const ProcessRecord& process) {
  if (among_changed_.insert(&process).second) changed_.push_back(&process);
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
