#pragma once

#include <list>

#include "base/clock.hpp"
#include "base/histogram.hpp"
#include "base/machine.hpp"
#include "base/sample.hpp"
#include "base/wasm_figures.hpp"
#include "config/plan.hpp"
#include "record/gate.hpp"
#include "record/heap_profile.hpp"
#include "record/known_sites.hpp"
#include "record/lifetime.hpp"
#include "record/resources.hpp"
#include "record/sample_history.hpp"
#include "record/timeline.hpp"

// What a run has measured. The supervisor fills it, the store keeps it, and every result derives from it.
namespace heapsoak {

enum class Role { timed, twin, young };

enum class EndKind {
  finished,
  stopped,  // by the supervisor, when the run was interrupted
  refused,
  crash,
  hang,
  memory_limit,
  unable,    // a command that is shown to be unable to run under its cell's allocator
  deserted,  // a command that lacked something: one of its services, its `setup`, or its image's user
};

struct ProcessEnd {
  EndKind kind = EndKind::finished;
  std::string cause;  // a clause that follows "the process"
  std::string last_output;
  bool by_stop_signal = false;  // SIGINT or SIGTERM
  FailureScene scene;
  bool has_sanitizer = false;  // and was refused for that

  bool is_failure() const { return kind != EndKind::finished && kind != EndKind::stopped; }
};

// The state at one of the call numbers where warm-up may be taken to end.
struct LatencyCheckpoint {
  std::int64_t calls = 0;
  std::int64_t faults = 0;
  Histogram latency;
};

// A cell's typical call beside that of a young copy, in ticks, at one moment.
struct YoungComparison {
  std::int64_t age = 0;
  std::int64_t time_ns = 0;
  std::int64_t young_generation = 0;
  double aged_ticks = 0;
  double young_ticks = 0;
};

// Allocation counts up to `sample.age`.
struct Counts {
  Sample sample;
  SizeCounts sizes{};  // in the counting process's own record only
};

// What is known of a process now. Unlike samples, it is overwritten.
struct ProcessState {
  bool started = false;
  bool in_turn = false;  // of a live process only; it is not stored
  Sample latest;
  Histogram latency;
  // Its own, or its twin's at the nearest call number that it has passed.
  std::optional<Counts> counts;
  std::vector<gate::CountMark> marks;  // of a counting process
  std::string first_failure;
  std::optional<Sample> after_purge;
  std::optional<ProcessEnd> end;
  std::optional<std::vector<Site>> sites;  // of a counting process that samples stacks; fastest first
  std::optional<ProgramState> program;     // of a command
  KnownGrowth known;                       // of the same process as the sites
  // Of one that samples stacks: the last before its end, and that of a command which still runs. Only the
  // first is stored.
  std::optional<HeapProfile> profile;
  std::optional<HeapProfile> live_profile;
  std::optional<WasmFigures> wasm;
  Holdings holdings;
  std::optional<Duration> time_asked_for;  // its share of a duration that the user has given
  // The aged process's times over young copies', from the turns that tested a suspected slowdown at its end.
  std::optional<std::vector<double>> slowdown_test;
  std::vector<double> warm_slowdown_test;  // over those of copies that had warmed up, if it came to that
  std::optional<ProcessEnd> young_crash;   // of the latest young copy that had one
  std::int64_t young_crash_ns = 0;

  std::int64_t group = 0;  // a cell's twin is the one of its workload that has the same number
  bool retired = false;    // its cell has another process by now, or is gone
  Fingerprint fingerprint;
  std::int64_t last_failure_ns = 0;  // when a call was last seen to fail
  Reloads reloads;
  std::optional<Period> period;
  EarlierProcesses past;
  std::vector<Finding> standing;  // the trend findings that have lasted while it ran
};

// Of a command, and with status 0.
inline bool has_exited_by_itself(const ProcessState& state) {
  return state.program && state.end && state.end->kind == EndKind::finished && !state.end->cause.empty();
}

inline bool is_unable(const ProcessState& state) { return state.end && state.end->kind == EndKind::unable; }

inline bool is_deserted(const ProcessState& state) {
  return state.end && state.end->kind == EndKind::deserted;
}

struct ProcessRecord {
  std::int64_t id = 0;  // in the store
  std::string workload;
  std::string allocator;
  Role role = Role::timed;
  std::int64_t generation = 1;

  ProcessState state;
  // Of the present period.
  SampleHistory<Sample> samples;
  std::map<std::int64_t, SampleHistory<Sample>> group_samples;  // of each program, where it has several
  SampleHistory<YoungComparison> comparisons;
  std::vector<LatencyCheckpoint> checkpoints;
  // For charts, which must show every peak.
  Timeline<SampleStretch> sample_timeline;
  Timeline<RatioStretch> ratio_timeline;

  void add(const Sample& sample, Duration window) {
    if (!state.period || sample.age >= state.period->start.age) samples.add(sample, window);
    sample_timeline.add(SampleStretch::of(sample, sample_timeline.last_before(sample.age)));
  }
  void add(const YoungComparison& comparison, Duration window) {
    if (!state.period || comparison.age > state.period->start.age) comparisons.add(comparison, window);
    ratio_timeline.add(
        RatioStretch::of(comparison.age, comparison.time_ns, comparison.aged_ticks / comparison.young_ticks));
  }
  void begin_period(const Sample& start) {
    state.period = {start, state.latency};
    state.past.findings.clear();
    state.standing.clear();
    state.reloads.failure.clear();
    state.sites.reset();
    samples = {};
    comparisons = {};
  }
};

enum class RunState {
  running,
  completed,
  interrupted,
  stopped,  // the way that `serve` ends
};

enum class JobKind { soak, compare, tune, explain, isolate, bisect };

struct RunRecord {
  std::string heapsoak_version;
  CheckedPlan plan;
  PlanFacts facts;
  Machine machine;
  CallClock clock;
  std::string started_at;  // ISO 8601, UTC
  Duration elapsed{};
  Duration elapsed_earlier{};  // in the starts before this one
  Duration extension{};        // of the planned duration, while cells are in doubt; it is not stored
  RunState state = RunState::running;
  std::vector<std::string> warnings;
  std::list<ProcessRecord> processes;
  DaemonHealth health;
  std::optional<gate::Gate> gate;  // once the soak of a run has ended
  JobKind job = JobKind::soak;
  Duration further_time{};  // that the job took beside its soak, for trials and reruns
  std::optional<Commit> commit;

  // The span that a SampleHistory keeps in detail: all of a run, or the window of a daemon.
  Duration detailed_span() const { return plan->serving ? plan->window : Duration::max() / 2; }
  // A daemon forgets a failure after a window without one.
  bool remembers(Duration since_failure) const { return !plan->serving || since_failure < plan->window; }
  bool remembers_time(std::int64_t time_ns) const { return remembers(elapsed - Duration(time_ns)); }
};

// One workload under one allocator, with the latest generation of its processes.
struct CellRecord {
  const RunRecord& run;
  const WorkloadPlan& workload;
  const AllocatorPlan& allocator;
  const ProcessRecord& process;
  const ProcessRecord* counting;  // the twin, the process itself, or null
};

// Over all of its processes. Unknown if its workload makes none.
inline Figure calls_of(const CellRecord& cell) {
  return cell.workload.has_calls() ? cell.process.state.past.totals.calls + cell.process.state.latest.calls()
                                   : Figure();
}

// Of a process that is only watched, however it has ended.
inline bool has_gone(const CellRecord& cell) {
  const std::optional<ProcessEnd>& end = cell.process.state.end;
  return cell.workload.traits.is_only_watched && end && end->kind != EndKind::stopped && !end->cause.empty();
}

inline bool remembers_age(const CellRecord& cell, std::int64_t age_ms) {
  return cell.run.remembers(std::chrono::milliseconds(cell.process.state.latest.age - age_ms));
}

// Of its largest process. Empty for a module.
inline std::string program_name_of(const CellRecord& cell) {
  const std::optional<ProgramState>& program = cell.process.state.program;
  return cell.workload.has_calls()           ? ""
         : program && !program->name.empty() ? program->name
                                             : cell.workload.name;
}

// Empty unless the live bytes and the frees of a cell, though counted, have proved wrong.
inline std::string frees_unknown_because(const CellRecord& cell) {
  return cell.process.state.program ? cell.process.state.program->frees_unknown_because : "";
}

inline std::uint64_t memory_limit_of(const CellRecord& cell) {
  if (!cell.workload.traits.is_only_watched) return cell.run.plan->memory_limit;
  const std::optional<ProgramState>& program = cell.process.state.program;
  return program && program->memory_limit_bytes ? *program->memory_limit_bytes
                                                : cell.run.machine.memory_bytes;
}

// In the plan's order.
std::vector<CellRecord> cells_of(const RunRecord& run);

// The names that reports and the store use, in the order of each enum.
inline constexpr std::array<std::string_view, 3> role_names{"timed", "twin", "young"};
inline constexpr std::array<std::string_view, 8> end_names{"finished", "stopped",      "refused", "crash",
                                                           "hang",     "memory_limit", "unable",  "deserted"};
inline constexpr std::array<std::string_view, 4> run_state_names{"running", "completed", "interrupted",
                                                                 "stopped"};
inline constexpr std::array<std::string_view, 6> job_names{"soak",    "compare", "tune",
                                                           "explain", "isolate", "bisect"};
inline constexpr std::array<std::string_view, 2> schedule_names{"rounds", "free"};

constexpr std::string_view name_of(Role role) { return role_names.at(static_cast<std::size_t>(role)); }
constexpr std::string_view name_of(JobKind job) { return job_names.at(static_cast<std::size_t>(job)); }
constexpr std::string_view name_of(EndKind kind) { return end_names.at(static_cast<std::size_t>(kind)); }
constexpr std::string_view name_of(RunState state) {
  return run_state_names.at(static_cast<std::size_t>(state));
}
constexpr std::string_view name_of(Schedule kind) {
  return schedule_names.at(static_cast<std::size_t>(kind));
}

}  // namespace heapsoak
