#include "store/schema.hpp"

#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"

namespace heapsoak::schema {
namespace {

constexpr std::int64_t application_id = 0x48536F6B;  // "HSok"

constexpr const char* tables = R"(
  CREATE TABLE starts (
    id INTEGER PRIMARY KEY, started_at TEXT NOT NULL, heapsoak_version TEXT NOT NULL, config TEXT NOT NULL,
    plan TEXT NOT NULL, host TEXT NOT NULL, clock TEXT NOT NULL, seconds_per_tick REAL NOT NULL,
    state TEXT NOT NULL, elapsed_ns INTEGER NOT NULL, warnings TEXT NOT NULL);
  CREATE TABLE processes (
    id INTEGER PRIMARY KEY, start INTEGER NOT NULL REFERENCES starts, workload TEXT NOT NULL,
    allocator TEXT NOT NULL, role TEXT NOT NULL, generation INTEGER NOT NULL, state TEXT NOT NULL,
    UNIQUE (workload, allocator, role, generation));
  CREATE TABLE samples (
    process INTEGER NOT NULL REFERENCES processes, {}, PRIMARY KEY (process, calls)) WITHOUT ROWID;
  CREATE TABLE checkpoints (
    process INTEGER NOT NULL REFERENCES processes, calls INTEGER, faults INTEGER NOT NULL,
    latency TEXT NOT NULL, PRIMARY KEY (process, calls)) WITHOUT ROWID;
  CREATE TABLE comparisons (
    process INTEGER NOT NULL REFERENCES processes, calls INTEGER, time_ns INTEGER NOT NULL,
    young_generation INTEGER NOT NULL, aged_ticks REAL NOT NULL, young_ticks REAL NOT NULL,
    PRIMARY KEY (process, calls)) WITHOUT ROWID;
  PRAGMA application_id = {};
  PRAGMA user_version = {};
)";

}  // namespace

std::string sample_columns(const std::string& suffix) {
  std::vector<std::string> names;
  names.reserve(counter_columns.size() + figure_columns.size());
  for (const auto& column : counter_columns) names.push_back(column.name + suffix);
  for (const auto& column : figure_columns) names.push_back(column.name + suffix);
  return join(names, ", ");
}

bool is_blank(sqlite::Database& database) {
  return database.query_integer("SELECT count(*) FROM sqlite_schema") == 0;
}

void create(sqlite::Database& database) {
  database.execute(fmt::format(tables, sample_columns(" INTEGER"), application_id, format));
}

std::optional<std::string> of_latest_night(sqlite::Database& database, const char* column) {
  if (database.query_integer("SELECT count(*) FROM sqlite_schema WHERE name = 'nights'") == 0)
    return std::nullopt;
  sqlite::Statement row = database.prepare(
      fmt::format("SELECT {} FROM nights WHERE start = (SELECT max(id) FROM starts)", column));
  return row.next_row() ? std::optional(row.text(0)) : std::nullopt;
}

void check_format(sqlite::Database& database, const fs::path& file) {
  if (database.query_integer("PRAGMA application_id") != application_id)
    fail("{} is not a heapsoak run", file.string());
  if (const std::int64_t found = database.query_integer("PRAGMA user_version"); found != format) {
    fail("{} has format {}, and this heapsoak reads format {}; use a newer heapsoak", file.string(), found,
         format);
  }
}

}  // namespace heapsoak::schema
