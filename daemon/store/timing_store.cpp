#include "store/timing_store.hpp"

#include "record/encoding.hpp"
#include "store/schema.hpp"

namespace heapsoak::compare {
namespace {

using encoding::decode;
using encoding::encode;

Timings read_timing_tables(sqlite::Database& database) {
  Timings timings;
  for (auto rows = database.prepare("SELECT process, calls, checksum FROM checksums"); rows.next_row();)
    timings[rows.integer(0)].checksums[rows.integer(1)] = static_cast<std::uint64_t>(rows.integer(2));
  sqlite::Statement turns =
      database.prepare("SELECT latency FROM turns WHERE process = ? AND heat = ? ORDER BY round");
  for (auto rows =
           database.prepare("SELECT process, heat, cold, warm, last FROM heats ORDER BY process, heat");
       rows.next_row();) {
    HeatProcess process{decode<ProcessState>(rows.text(2)),
                        decode<ProcessState>(rows.text(3)),
                        decode<ProcessState>(rows.text(4)),
                        {}};
    for (turns.bind(rows.integer(0)).bind(rows.integer(1)); turns.next_row();)
      process.turns.push_back(decode<Histogram>(turns.text(0)));
    timings[rows.integer(0)].heats.push_back(std::move(process));
  }
  return timings;
}

}  // namespace

TimingWriter::TimingWriter(const fs::path& folder, const Timings& timings)
    : timings_(timings), database_(folder / schema::file_name, sqlite::Database::Access::write) {
  database_.execute("PRAGMA synchronous = NORMAL");
  database_.execute("INSERT INTO compare_starts SELECT max(id) FROM starts");
}

void TimingWriter::write(std::int64_t process, const CellTimings& cell, Written& written) {
  sqlite::Statement checksum = database_.prepare("INSERT INTO checksums VALUES (?, ?, ?)");
  for (auto next = cell.checksums.upper_bound(written.last_checksum); next != cell.checksums.end(); ++next) {
    checksum.bind(process).bind(next->first).bind(static_cast<std::int64_t>(next->second)).run();
    written.last_checksum = next->first;
  }
  sqlite::Statement heat = database_.prepare("INSERT INTO heats VALUES (?, ?, ?, ?, ?)");
  sqlite::Statement turn = database_.prepare("INSERT INTO turns VALUES (?, ?, ?, ?)");
  for (const HeatProcess& each : std::span(cell.heats).subspan(written.heats)) {
    const auto number = static_cast<std::int64_t>(++written.heats);
    heat.bind(process)
        .bind(number)
        .bind(encode(each.cold))
        .bind(encode(each.warm))
        .bind(encode(each.last))
        .run();
    std::int64_t round = 0;
    for (const Histogram& latency : each.turns)
      turn.bind(process).bind(number).bind(++round).bind(encode(latency)).run();
  }
}

void TimingWriter::flush() {
  std::map<std::int64_t, Written> written = written_;
  database_.transact([&] {
    for (const auto& [process, cell] : timings_) write(process, cell, written[process]);
  });
  written_ = std::move(written);
}

std::optional<Timings> read_timings(const fs::path& folder) {
  sqlite::Database database = schema::open_to_read(folder).value();
  try {
    if (database.query_integer(
            "SELECT count(*) FROM compare_starts WHERE start = (SELECT max(id) FROM starts)") == 0)
      return std::nullopt;
    return read_timing_tables(database);
  } catch (const Error& error) {
    fail("{} is damaged: {}", (folder / schema::file_name).string(), error.what());
  }
}

}  // namespace heapsoak::compare
