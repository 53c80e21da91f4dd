#pragma once

#include "analysis/record.hpp"
#include "store/sqlite.hpp"

namespace heapsoak {

// Writes a run to its folder's run.db as it goes. If the folder holds a run, this is its next start.
// What is added waits in memory until `flush`, and stays there if the flush fails.
class RunWriter {
 public:
  // Stores the plan and the processes, and gives each process its id and generation.
  RunWriter(const fs::path& folder, RunRecord& run);

  void add(const ProcessRecord& process, const Sample& sample) { keep(samples_, process, sample); }
  void add(const ProcessRecord& process, const LatencyCheckpoint& point) {
    keep(checkpoints_, process, point);
  }
  void add(const ProcessRecord& process, const Comparison& comparison) {
    keep(comparisons_, process, comparison);
  }
  void mark_changed(const ProcessRecord& process);
  // Empties the record, and makes it the next generation. Its rows go, so that restarts do not fill the disk.
  void renew(ProcessRecord& process);

  // One transaction with every row, and the states that have waited longest: a state is large, and samples
  // hold most of it too. Throws an Error if it fails, and can be tried again.
  void flush(std::size_t most_states = 8);
  // Flushes, and leaves run.db as a single file.
  void close();

 private:
  // While the disk is full, the oldest rows give way.
  static constexpr std::size_t most_waiting_rows = 50'000;

  template <typename Row>
  using Rows = std::deque<std::pair<std::int64_t, Row>>;

  template <typename Row>
  static void keep(Rows<Row>& rows, const ProcessRecord& process, const Row& row) {
    if (rows.size() == most_waiting_rows) rows.pop_front();
    rows.emplace_back(process.id, row);
  }

  void insert_start();
  void write_waiting_rows(std::span<const ProcessRecord* const> states);

  RunRecord& run_;
  sqlite::Database database_;
  std::int64_t start_ = 0;
  Rows<Sample> samples_;
  Rows<LatencyCheckpoint> checkpoints_;
  Rows<Comparison> comparisons_;
  std::vector<const ProcessRecord*> changed_;
  std::set<const ProcessRecord*> renewed_;
};

}  // namespace heapsoak
