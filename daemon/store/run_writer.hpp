#pragma once

#include <deque>

#include <unordered_set>

#include "store/thinning.hpp"

namespace heapsoak {

// Writes a run to its folder's run.db as it goes. If the folder holds a run, this is its next start.
// What is added waits in memory until `flush`, and stays there if the flush fails.
class RunWriter {
 public:
  // Stores the plan, and enters the processes.
  RunWriter(const fs::path& folder, RunRecord& run);

  // Gives a new process its id and generation.
  void enter(ProcessRecord& process);
  // Takes its last state. The record can then be destroyed.
  void let_go(const ProcessRecord& process);

  void add(const ProcessRecord& process, const Sample& sample) { keep(samples_, process, sample); }
  void add(const ProcessRecord& process, const LatencyCheckpoint& point) {
    keep(checkpoints_, process, point);
  }
  void add(const ProcessRecord& process, const YoungComparison& comparison) {
    keep(comparisons_, process, comparison);
  }
  // Takes the last of a group's samples. Those that are stored are those that are kept in memory.
  void add(const ProcessRecord& process, std::int64_t group, std::span<const Sample> kept, bool was_thinned);
  void mark_changed(const ProcessRecord& process);
  // For a change that must not wait its turn, since a verdict depends on it.
  void mark_urgent(const ProcessRecord& process) { urgent_.insert(&process); }
  void mark_plan_changed() { plan_changed_ = true; }

  // One transaction with the rows, and the states that have waited longest: a state is large, and samples
  // hold most of it too. Throws an Error if it fails, and can be tried again.
  void flush(std::size_t most_states = 8);
  // Flushes, and leaves run.db as a single file.
  void close();

 private:
  // While the disk is full, the oldest rows give way.
  static constexpr std::size_t most_waiting_rows = 50'000;
  static constexpr std::size_t most_waiting_ends = 1000;

  template <typename Row>
  using Rows = std::deque<std::pair<std::int64_t, Row>>;
  using Lineage = std::tuple<std::string, std::string, std::string>;  // workload, allocator and role

  struct GroupRow {
    std::int64_t group = 0;
    Sample sample;
    std::string kept_ages;  // as JSON, if the others are to go
  };

  struct ProcessRow {
    std::int64_t id = 0;
    Lineage lineage;
    std::int64_t generation = 0;
    std::string state;
  };

  template <typename Row>
  static void keep(Rows<Row>& rows, const ProcessRecord& process, const Row& row) {
    if (rows.size() == most_waiting_rows) rows.pop_front();
    rows.emplace_back(process.id, row);
  }

  static ProcessRow row_of(const ProcessRecord& process);
  void insert_start();
  void write_process(const ProcessRow& row);
  void write_series();
  void write_states(std::span<const ProcessRecord* const> changed);

  RunRecord& run_;
  sqlite::Database database_;
  Thinning thinning_{database_, run_};
  std::int64_t start_ = 0;
  std::int64_t last_id_ = 0;
  Rows<Sample> samples_;
  Rows<GroupRow> group_samples_;
  Rows<LatencyCheckpoint> checkpoints_;
  Rows<YoungComparison> comparisons_;
  std::vector<const ProcessRecord*> changed_;
  std::unordered_set<const ProcessRecord*> among_changed_;
  std::set<const ProcessRecord*> urgent_;
  std::deque<ProcessRow> gone_;
  std::map<Lineage, std::int64_t> generations_;
  std::set<std::int64_t> entered_;  // since the last flush
  bool plan_changed_ = false;
};

}  // namespace heapsoak
