#include "store/schema.hpp"

#include <set>

#include "base/error.hpp"
#include "base/text.hpp"

namespace heapsoak::schema {
namespace {

constexpr std::int64_t application_id = 0x48536F6B;  // "HSok"

struct Table {
  std::string name;
  std::string columns;  // between commas; but for those of samples, new ones go last
  std::string ending = ")";
  bool may_be_absent = false;

  std::string definition() const { return fmt::format("TABLE {} ({}{}", name, columns, ending); }
};

std::string sample_columns_as(const std::string& counter_type, const std::string& figure_type) {
  std::vector<std::string> names;
  names.reserve(counter_columns.size() + figure_columns.size());
  for (const auto& column : counter_columns) names.push_back(column.name + counter_type);
  for (const auto& column : figure_columns) names.push_back(column.name + figure_type);
  return join(names, ", ");
}

// docs/store.md describes them.
const std::vector<Table>& tables() {
  static const std::string process = "process INTEGER NOT NULL REFERENCES processes, ";
  static const std::string by_age = ", PRIMARY KEY (process, calls)) WITHOUT ROWID";
  static const std::vector<Table> all{
      {"starts",
       "id INTEGER PRIMARY KEY, started_at TEXT NOT NULL, heapsoak_version TEXT NOT NULL, "
       "config TEXT NOT NULL, plan TEXT NOT NULL, host TEXT NOT NULL, clock TEXT NOT NULL, "
       "seconds_per_tick REAL NOT NULL, state TEXT NOT NULL, elapsed_ns INTEGER NOT NULL, warnings TEXT NOT NULL, "
       "job TEXT, further_ns INTEGER, commit_id TEXT, is_dirty INTEGER"},
      {"processes",
       "id INTEGER PRIMARY KEY, start INTEGER NOT NULL REFERENCES starts, workload TEXT NOT NULL, "
       "allocator TEXT NOT NULL, role TEXT NOT NULL, generation INTEGER NOT NULL, state TEXT NOT NULL",
       ", UNIQUE (workload, allocator, role, generation))"},
      {"samples", process + sample_columns_as(" INTEGER NOT NULL", " INTEGER"), by_age},
      {"group_samples",
       process + "program INTEGER NOT NULL, " + sample_columns_as(" INTEGER NOT NULL", " INTEGER"),
       ", PRIMARY KEY (process, program, calls)) WITHOUT ROWID", true},
      {"checkpoints", process + "calls INTEGER NOT NULL, faults INTEGER NOT NULL, latency TEXT NOT NULL",
       by_age},
      {"comparisons",
       process + "calls INTEGER NOT NULL, time_ns INTEGER NOT NULL, young_generation INTEGER NOT NULL, "
                 "aged_ticks REAL NOT NULL, young_ticks REAL NOT NULL",
       by_age},
      {"nights", "start INTEGER PRIMARY KEY REFERENCES starts, night TEXT NOT NULL, gate TEXT NOT NULL", ")",
       true},
      {"tunings", "start INTEGER NOT NULL REFERENCES starts, workload TEXT NOT NULL, tuning TEXT NOT NULL",
       ", UNIQUE (start, workload))", true},
      {"explanations",
       "start INTEGER NOT NULL REFERENCES starts, workload TEXT NOT NULL, allocator TEXT NOT NULL, explanation TEXT NOT NULL",
       ", UNIQUE (start, workload, allocator))", true},
      {"isolations",
       "start INTEGER NOT NULL REFERENCES starts, workload TEXT NOT NULL, isolation TEXT NOT NULL",
       ", UNIQUE (start, workload))", true},
      {"bisections", "start INTEGER PRIMARY KEY REFERENCES starts, bisection TEXT NOT NULL", ")", true},
      {"compare_starts", "start INTEGER PRIMARY KEY REFERENCES starts", ")", true},
      {"checksums", process + "calls INTEGER NOT NULL, checksum INTEGER NOT NULL", by_age, true},
      {"heats", process + "heat INTEGER NOT NULL, cold TEXT NOT NULL, warm TEXT NOT NULL, last TEXT NOT NULL",
       ", PRIMARY KEY (process, heat))", true},
      {"turns", process + "heat INTEGER NOT NULL, round INTEGER NOT NULL, latency TEXT NOT NULL",
       ", PRIMARY KEY (process, heat, round))", true}};
  return all;
}

struct Lack {
  bool is_whole_table = false;
  std::vector<std::string> columns;  // their definitions; one that cannot be NULL is damage, and is left out
};

Lack lack_in(sqlite::Database& database, const Table& table) {
  std::set<std::string> present;
  for (auto rows = database.prepare(fmt::format("PRAGMA main.table_info({})", table.name)); rows.next_row();)
    present.insert(rows.text(1));
  if (present.empty()) return {.is_whole_table = true};
  Lack lack;
  for (const std::string& listed : split(table.columns, ',')) {
    const std::string column(trim(listed));
    const bool may_be_null =
        column.find("NOT NULL") == std::string::npos && column.find("KEY") == std::string::npos;
    if (may_be_null && !present.contains(column.substr(0, column.find(' ')))) lack.columns.push_back(column);
  }
  return lack;
}

bool is_blank(sqlite::Database& database) {
  return database.query_integer("SELECT count(*) FROM sqlite_schema") == 0;
}

}  // namespace

std::string sample_columns() { return sample_columns_as("", ""); }

void check_format(sqlite::Database& database, const fs::path& folder) {
  if (is_blank(database)) return;
  const std::string file = folder / file_name;
  if (database.query_integer("PRAGMA application_id") != application_id)
    fail("{} is not a heapsoak run", file);
  if (const std::int64_t found = database.query_integer("PRAGMA user_version"); found != format)
    fail("{} has format {}, and this heapsoak reads format {}; use a newer heapsoak", file, found, format);
}

std::optional<sqlite::Database> open_to_read(const fs::path& folder) {
  sqlite::Database database(folder / file_name, sqlite::Database::Access::read);
  database.execute("PRAGMA temp_store = MEMORY; BEGIN");
  if (is_blank(database)) return std::nullopt;
  check_format(database, folder);
  // A temporary table or view hides the file's table of the same name.
  for (const Table& table : tables()) {
    const Lack lack = lack_in(database, table);
    if (lack.is_whole_table && table.may_be_absent) database.execute("CREATE TEMP " + table.definition());
    if (lack.is_whole_table || lack.columns.empty()) continue;
    std::string columns = "*";
    for (const std::string& column : lack.columns)
      columns += ", NULL AS " + column.substr(0, column.find(' '));
    database.execute(fmt::format("CREATE TEMP VIEW {0} AS SELECT {1} FROM main.{0}", table.name, columns));
  }
  return database;
}

void bring_up_to_date(sqlite::Database& database) {
  if (is_blank(database))
    database.execute(
        fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", application_id, format));
  for (const Table& table : tables()) {
    const Lack lack = lack_in(database, table);
    if (lack.is_whole_table) database.execute("CREATE " + table.definition());
    for (const std::string& column : lack.columns)
      database.execute(fmt::format("ALTER TABLE {} ADD COLUMN {}", table.name, column));
  }
}

std::optional<std::string> of_latest_night(sqlite::Database& database, const char* column) {
  sqlite::Statement row = database.prepare(
      fmt::format("SELECT {} FROM nights WHERE start = (SELECT max(id) FROM starts)", column));
  return row.next_row() ? std::optional(row.text(0)) : std::nullopt;
}

}  // namespace heapsoak::schema
