#include "store/run_reader.hpp"

#include "base/secrets.hpp"
#include "config/masking.hpp"
#include "record/encoding.hpp"
#include "store/schema.hpp"

namespace heapsoak {
namespace {

using encoding::decode;
using encoding::enum_named;

Sample sample_in(sqlite::Statement& row, int index) {
  Sample sample;
  for (const auto& column : counter_columns) sample.*column.member = row.integer(index++);
  for (const auto& column : figure_columns) sample.*column.member = row.figure(index++);
  return sample;
}

void read_series(sqlite::Database& database, Duration detailed_span, ProcessRecord& process) {
  const auto select = [&](const std::string& columns, const char* table) {
    sqlite::Statement rows =
        database.prepare(fmt::format("SELECT {} FROM {} WHERE process = ? ORDER BY calls", columns, table));
    rows.bind(process.id);
    return rows;
  };
  for (auto rows = select(schema::sample_columns(), "samples"); rows.next_row();)
    process.add(sample_in(rows, 0), detailed_span);
  for (auto rows = select("program, " + schema::sample_columns(), "group_samples"); rows.next_row();)
    process.group_samples[rows.integer(0)].add(sample_in(rows, 1), detailed_span);
  for (auto rows = select("calls, faults, latency", "checkpoints"); rows.next_row();) {
    process.checkpoints.push_back({rows.integer(0), rows.integer(1), decode<Histogram>(rows.text(2))});
  }
  for (auto rows = select("calls, time_ns, young_generation, aged_ticks, young_ticks", "comparisons");
       rows.next_row();) {
    process.add(
        YoungComparison{rows.integer(0), rows.integer(1), rows.integer(2), rows.real(3), rows.real(4)},
        detailed_span);
  }
}

void mask_stored_output(const SecretFilter& secrets, ProcessState& state) {
  const auto mask = [&](std::string& text) { text = secrets.mask(std::move(text)); };
  const auto mask_finding = [&](Finding& finding) {
    mask(finding.last_output);
    // Its further lines were next commands.
    finding.advice.resize(std::min(finding.advice.find('\n'), finding.advice.size()));
  };
  if (state.end) mask(state.end->last_output);
  if (state.end && state.end->kind == EndKind::refused) mask(state.end->cause);
  if (state.program) mask(state.program->load_output);
  std::ranges::for_each(state.standing, mask_finding);
  std::ranges::for_each(state.past.findings, mask_finding, &CarriedFinding::finding);
}

// Earlier releases masked less.
void mask_stored_secrets(RunRecord& run) {
  for (const WorkloadPlan& workload : run.plan->workloads) {
    const SecretFilter secrets(secrets_of(workload, {}));
    for (ProcessRecord& process : run.processes) {
      if (process.workload == workload.name) mask_stored_output(secrets, process.state);
    }
  }
  run.plan = masked(*run.plan);
  for (const WorkloadPlan& workload : run.plan->workloads) {
    Settings& terms = run.facts.workloads[workload.name].terms;
    terms = masked_terms(terms, workload.name, program_word_of(workload));
  }
  if (!run.gate) return;
  for (gate::CellGate& cell : run.gate->cells) {
    const auto workload = std::ranges::find(run.plan->workloads, cell.workload, &WorkloadPlan::name);
    if (workload == run.plan->workloads.end()) continue;
    for (gate::Reference& reference : cell.references) {
      gate::Profile& profile = reference.profile;
      profile.terms = masked_terms(profile.terms, cell.workload, program_word_of(*workload));
      profile.allocator.env = masked_settings(profile.allocator.env);
    }
  }
}

// Earlier releases did not store the kind of a job, which then shows only in the tables that it has filled.
constexpr const char* job_of_start =
    "coalesce(job, CASE WHEN id IN (SELECT start FROM compare_starts) THEN 'compare' "
    "WHEN id IN (SELECT start FROM tunings) THEN 'tune' "
    "WHEN id IN (SELECT start FROM explanations) THEN 'explain' ELSE 'soak' END)";

RunRecord read_latest_start(sqlite::Database& database) {
  sqlite::Statement start = database.prepare(fmt::format(
      "SELECT id, heapsoak_version, plan, host, clock, seconds_per_tick, started_at, elapsed_ns, state, "
      "warnings, config, {}, further_ns, commit_id, is_dirty FROM starts ORDER BY id DESC LIMIT 1",
      job_of_start));
  if (!start.next_row()) fail("it holds no start of a run");
  const bool by_cycles = start.text(4) == CallClock{ClockKind::cycle_counter}.name();
  RunRecord run{.heapsoak_version = start.text(1),
                .machine = decode<Machine>(start.text(3)),
                .clock = {by_cycles ? ClockKind::cycle_counter : ClockKind::monotonic, start.real(5)},
                .started_at = start.text(6),
                .elapsed = Duration(start.integer(7)),
                .state = enum_named<RunState>(run_state_names, start.text(8)),
                .warnings = decode<std::vector<std::string>>(start.text(9)),
                .job = enum_named<JobKind>(job_names, start.text(11)),
                .further_time = Duration(start.figure(12).value_or(0))};
  if (start.figure(14)) run.commit = {start.text(13), start.integer(14) != 0};
  Plan plan = encoding::decode_plan(start.text(2), run.facts);
  plan.config_text = start.text(10);
  run.plan = std::move(plan);
  run.elapsed_earlier = Duration(database.query_integer("SELECT sum(elapsed_ns) FROM starts")) - run.elapsed;
  sqlite::Statement rows = database.prepare(
      "SELECT id, workload, allocator, role, generation, state FROM processes "
      "WHERE start = ? AND json_extract(state, '$.retired') IS NOT 1 ORDER BY id");
  for (rows.bind(start.integer(0)); rows.next_row();) {
    run.processes.push_back({.id = rows.integer(0),
                             .workload = rows.text(1),
                             .allocator = rows.text(2),
                             .role = enum_named<Role>(role_names, rows.text(3)),
                             .generation = rows.integer(4),
                             .state = decode<ProcessState>(rows.text(5))});
    read_series(database, run.detailed_span(), run.processes.back());
  }
  if (const auto text = schema::of_latest_night(database, "gate")) run.gate = decode<gate::Gate>(*text);
  mask_stored_secrets(run);
  const std::size_t planned = run.plan->cell_count();
  if ((planned == 0 && !run.plan->shard && !run.plan->finds_services) || cells_of(run).size() != planned)
    fail("its processes are not those of its plan");
  return run;
}

}  // namespace

bool holds_run(const fs::path& folder) {
  std::error_code missing;
  return fs::exists(folder / schema::file_name, missing);
}

std::optional<RunRecord> read_run_to_resume(const fs::path& folder) {
  if (!holds_run(folder) || !schema::open_to_read(folder)) return std::nullopt;
  return read_run(folder);
}

RunRecord read_run(const fs::path& folder) {
  const fs::path file = folder / schema::file_name;
  if (!holds_run(folder)) fail("{} holds no run: there is no {}", folder.string(), file.string());
  std::optional<sqlite::Database> database = schema::open_to_read(folder);
  if (!database) fail("{} is not a heapsoak run", file.string());
  try {
    sqlite::Statement check = database->prepare("PRAGMA main.quick_check(1)");
    if (check.next_row() && check.text(0) != "ok") fail("{}", check.text(0));
    return read_latest_start(*database);
  } catch (const Error& error) {
    fail("{} is damaged: {}", file.string(), error.what());
  }
}

}  // namespace heapsoak
