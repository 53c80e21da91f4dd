#pragma once

#include "analysis/trend/fitted_line.hpp"
#include "analysis/verdict/decision.hpp"
#include "record/run_record.hpp"

// What a run means. Reports and metrics show these, and compute nothing of their own.
namespace heapsoak {

enum class Verdict { pass, fail, inconclusive, skipped };  // only a cell is ever skipped
enum class CellState { waiting, running, finished, failed, unable };

inline constexpr std::array<std::string_view, 4> verdict_names{"pass", "fail", "inconclusive", "skipped"};
inline constexpr std::array<std::string_view, 5> cell_state_names{"waiting", "running", "finished", "failed",
                                                                  "unable"};

constexpr std::string_view name_of(Verdict verdict) {
  return verdict_names.at(static_cast<std::size_t>(verdict));
}
constexpr std::string_view name_of(CellState state) {
  return cell_state_names.at(static_cast<std::size_t>(state));
}

// What some rules say of one cell.
struct Judgement {
  std::vector<Finding> findings;
  std::vector<Doubt> doubts;
  std::vector<std::string> notes;    // worth knowing, but no doubt
  std::vector<NextStep> next_steps;  // that follow from a note
  std::vector<Decision> decisions;   // of every rule that applied

  bool has(FindingKind kind) const {
    return std::ranges::find(findings, kind, &Finding::kind) != findings.end();
  }
};

// In seconds. All unknown if no call was timed.
struct LatencySummary {
  std::optional<double> mean;
  std::optional<double> p50;
  std::optional<double> p99;
  std::optional<double> p999;
  std::optional<double> max;
};

// Where a sample's resident bytes are. Live bytes that were never touched are not resident.
struct ResidentAccountParts {
  Figure live;
  Figure held_not_live;
  Figure held;  // the two above together
  Figure outside;
  Figure harness;
};

// All but `totals` are of the latest process, and those of calls are of its present period.
struct Measures {
  Totals totals;
  Figure peak_resident_bytes;
  std::optional<double> allocations_per_call;
  std::optional<double> bytes_per_call;
  Figure max_allocations_per_call;
  std::int64_t warm_up_calls = 0;
  LatencySummary warm_up_latency;
  LatencySummary latency;         // after warm-up
  LatencySummary malloc_latency;  // of a command, sampled
  std::optional<double> running_share;
  std::optional<double> calls_per_second;  // of the process's life, waiting included
  Sample last_statistics;                  // the latest sample that has the allocator's own
  ResidentAccountParts account;
  Sample last_known;  // each figure that its row shows, from the latest sample that has it
  Figure purge_returned_bytes;
};

inline std::array<std::pair<const char*, Figure>, 5> allocator_statistics(const Measures& measures) {
  const Sample& sample = measures.last_statistics;
  return {{{"allocated", sample.allocator_allocated_bytes},
           {"active", sample.allocator_active_bytes},
           {"resident", sample.allocator_resident_bytes},
           {"mapped", sample.allocator_mapped_bytes},
           {"retained", sample.allocator_retained_bytes}}};
}

// How fast one part of a program grows, for each call or millisecond, whether or not that is a finding.
struct PartGrowth {
  std::string process;  // empty unless it was judged apart
  Part part = Part::none;
  double likely = 0;
  double upper = 0;
};

// The costly part of a cell's result, which a live run works out only now and then.
struct TrendJudgement : Judgement {
  std::string open_doubt;  // that one of its doubts which outlasts a restart
  Trend memory = Trend::inconclusive;
  Trend time = Trend::inconclusive;
  bool is_too_short_for_speed = false;
  std::optional<double> resident_bytes_per_hour;
  std::optional<double> growth_bound_bytes_per_hour;  // steady growth that is faster is ruled out
  FittedLines lines;
  std::vector<PartGrowth> parts;
  // Of the live bytes inside a trace.
  std::optional<Trend> recording;
  std::optional<double> recording_bytes_per_lap;
};

struct Change {
  double before = 0;
  double now = 0;
};

// A cell beside its latest baseline. A figure is unknown unless it was compared.
struct BaselineComparison {
  std::string run;
  std::vector<std::string> changes;
  std::vector<std::string> left_out;  // the measures that those make incomparable
  std::optional<Change> allocations_per_call;
  std::optional<Change> bytes_per_call;
  std::optional<Change> live_blocks_per_call;
  std::optional<Change> live_bytes_per_call;
  std::optional<Change> resident_bytes;
  std::optional<double> time_ratio;
};

struct CellResult : Judgement {
  CellRecord record;
  CellState state = CellState::waiting;
  Verdict verdict = Verdict::inconclusive;
  Measures measures;
  std::optional<TrendJudgement> trends;  // unless they are not checked
  std::optional<BaselineComparison> baseline;
  // Its workload before it was masked, while the result is printed on the user's own terminal.
  const WorkloadPlan* as_typed = nullptr;

  // The doubts that a reader needs: none beside a failure, and none that follow from a lack of work.
  std::vector<std::string> inconclusive_because() const;
  std::optional<double> growth_bound_bytes_per_hour() const {
    return verdict == Verdict::pass && trends ? trends->growth_bound_bytes_per_hour : std::nullopt;
  }
  // Unknown figures if there are no counts.
  Sample counts() const { return record.process.state.counts.value_or(Counts{}).sample; }
  // Of its findings' forecasts. It may be empty.
  std::span<const SizeForecast> largest_forecast() const {
    std::span<const SizeForecast> largest;
    for (const Finding& each : findings) {
      if (!each.forecast.empty() && (largest.empty() || each.forecast.back().likely > largest.back().likely))
        largest = each.forecast;
    }
    return largest;
  }
};

// It refers to its record, and so must not outlive it.
struct RunResult {
  const RunRecord& record;
  Verdict verdict = Verdict::inconclusive;
  std::vector<CellResult> cells;
  std::vector<std::string> doubts;  // that are of no one cell
};

}  // namespace heapsoak
