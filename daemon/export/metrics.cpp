#include "export/metrics.hpp"

#include <fmt/format.h>

#include <limits>

#include "analysis/frames.hpp"
#include "analysis/kinds/wasm.hpp"
#include "analysis/restarts/departures.hpp"
#include "analysis/restarts/earlier_processes.hpp"
#include "analysis/restarts/standing_findings.hpp"
#include "base/text.hpp"
#include "export/metric_families.hpp"

namespace heapsoak {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

// Six to a decade, from 10 ns to 100 s. Parsing gives the double nearest to the decimal.
const std::map<double, std::string>& latency_bounds() {
  static const auto bounds = [] {
    std::map<double, std::string> made{{100, ""}, {infinity, ""}};
    for (int exponent = -8; exponent < 2; ++exponent) {
      for (const char* step : {"1", "1.5", "2", "3", "5", "7"})
        made.try_emplace(parse_number(fmt::format("{}e{}", step, exponent)));
    }
    for (auto& [bound, text] : made) text = Families::bound_text(bound);
    return made;
  }();
  return bounds;
}

const std::vector<std::string>& size_bounds() {
  static const auto bounds = [] {
    std::vector<std::string> made(size_class_count, Families::bound_text(infinity));
    for (std::size_t index = 0; index + 1 < size_class_count; ++index)
      made[index] = fmt::to_string(size_class_limit(index));
    return made;
  }();
  return bounds;
}

void add_times(Families& families, const char* name, const char* help, const CellResult& cell) {
  const Histogram& latency = cell.measures.totals.latency;
  const double tick = cell.record.run.clock.seconds_per_tick;
  std::vector<Families::Bucket> buckets;
  std::uint64_t count = 0;
  auto bucket = latency.buckets.begin();
  for (const auto& [bound, text] : latency_bounds()) {
    for (; bucket != latency.buckets.end() && bucket_middle(bucket->bucket) * tick <= bound; ++bucket)
      count += bucket->count;
    buckets.push_back({text, count});
  }
  families.histogram(name, help, buckets, static_cast<double>(latency.total_ticks) * tick);
}

void add_program(Families& families, const CellResult& cell) {
  const ProcessRecord& process = cell.record.process;
  if (cell.record.counting != nullptr && !cell.record.workload.traits.is_read_from_outside) {
    add_times(families, "heapsoak_malloc_duration_seconds",
              "The time of a command's malloc, in a sample of its calls.", cell);
  }
  families.counter("heapsoak_program_starts_total", "How often the command has been started.",
                   process.state.past.restarts + (process.state.started ? 1 : 0));
  if (!process.state.program) return;
  const ProgramState& program = *process.state.program;
  families.gauge("heapsoak_processes", "The processes that a command has now.", program.processes);
  families.counter("heapsoak_load_starts_total", "How often a command's load has been started.",
                   program.load_starts.number());
  families.counter("heapsoak_load_failures_total", "How often a command's load has failed.",
                   program.load_failures.number());
  for (const FigureColumn& counter : figures_shown_as<Shown::counter>())
    families.counter(counter.label, counter.meaning, (cell.measures.last_known.*counter.member).number());
  for (const FigureColumn& gauge : figures_shown_as<Shown::runtime>())
    families.gauge(gauge.label, gauge.meaning, (cell.measures.last_known.*gauge.member).number());
}

// Only while a leak holds, and only the first few, since every name makes a series.
void add_sites(Families& families, const CellResult& cell) {
  constexpr std::size_t most_sites = 5;
  const auto leak = std::ranges::find(cell.findings, FindingKind::leak, &Finding::kind);
  if (leak == cell.findings.end() || !leak->sites) return;
  std::map<std::string, double> growth_by_frame;
  for (const Site& site : std::span(*leak->sites).first(std::min(most_sites, leak->sites->size())))
    growth_by_frame[printable(first_own_frame(site.frames))] += static_cast<double>(site.growth_bytes);
  for (const auto& [frame, growth] : growth_by_frame) {
    families.gauge("heapsoak_site_growth_bytes",
                   "How much a leak site's live bytes grew in the later half of the process's life.", growth,
                   {{"site", frame}});
  }
}

void add_calls(Families& families, const CellResult& cell) {
  const Totals& totals = cell.measures.totals;
  families.counter("heapsoak_calls_total", "Calls made, failed and skipped ones included.", totals.calls);
  families.counter("heapsoak_call_errors_total", "Calls that failed or threw.", totals.failed_calls);
  families.counter("heapsoak_skipped_calls_total", "Calls that skipped their input.", totals.skipped_calls);
  families.counter("heapsoak_running_seconds_total", "Time spent in turns, as opposed to waiting for one.",
                   to_seconds(Duration(totals.running_ns)));
  families.gauge("heapsoak_target_calls_per_second", "The rate that a paced workload asks for.",
                 cell.record.workload.rate);
  add_times(families, "heapsoak_call_duration_seconds", "The time of every call that was not skipped.", cell);
  const LatencySummary& steady = cell.measures.latency;
  for (const auto& [name, value] : {std::pair{"mean", steady.mean},
                                    {"p50", steady.p50},
                                    {"p99", steady.p99},
                                    {"p999", steady.p999},
                                    {"max", steady.max}}) {
    families.gauge("heapsoak_steady_call_seconds", "Call time since the end of warm-up, to within 2%.", value,
                   {{"statistic", name}});
  }
  if (const std::span<const YoungComparison> pairs = cell.record.process.comparisons.all(); !pairs.empty()) {
    families.gauge("heapsoak_slowdown_ratio",
                   "A typical call's time over that in a young process, when last compared.",
                   pairs.back().aged_ticks / pairs.back().young_ticks);
  }
}

void add_counts(Families& families, const CellResult& cell) {
  const Sample counts = cell.counts();
  const Totals& totals = cell.measures.totals;
  if (cell.record.workload.has_calls())
    families.counter("heapsoak_counted_calls_total", "The calls that the allocation counters cover.",
                     totals.counted_calls.number());
  families.counter("heapsoak_allocations_total", "Allocations made by calls, or by a command.",
                   totals.allocations.number());
  families.counter("heapsoak_frees_total", "Blocks freed by calls, or by a command.", totals.frees.number());
  families.counter("heapsoak_allocated_bytes_total", "Bytes requested by calls, or by a command.",
                   totals.allocated_bytes.number());
  families.gauge("heapsoak_live_bytes", "Usable bytes of the blocks that are allocated now.",
                 counts.live_bytes.number());
  families.gauge("heapsoak_peak_live_bytes", "The most bytes that were ever live, inside calls too.",
                 counts.peak_live_bytes.number());
  if (!totals.sized_bytes) return;
  std::vector<Families::Bucket> buckets(size_class_count);
  for (std::uint64_t index = 0, count = 0; index < size_class_count; ++index)
    buckets[index] = {size_bounds()[index], count += totals.sizes[index]};
  families.histogram("heapsoak_allocation_size_bytes", "The workload's allocations by requested size.",
                     buckets, *totals.sized_bytes.number());
}

void add_reloads(Families& families, const CellResult& cell) {
  if (!cell.record.workload.traits.is_reloadable) return;
  const ReloadCounts& reloads = cell.measures.totals.reloads;
  families.counter("heapsoak_module_reloads_total", "Swaps of the module inside its running process.",
                   reloads.done);
  families.counter("heapsoak_module_reload_failures_total", "Swaps that left the loaded module running.",
                   reloads.failed);
  families.counter("heapsoak_module_unload_failures_total",
                   "Swaps after which the loader kept the old module.", reloads.not_unloaded);
  families.counter("heapsoak_module_reload_seconds_total", "Time spent swapping the module.",
                   to_seconds(Duration(reloads.took_ns)));
}

void add_health(Families& families, const RunRecord& run) {
  const DaemonHealth& health = run.health;
  families.gauge("heapsoak_store_up", "0 while run.db cannot be written.",
                 health.store_problem.empty() ? 1 : 0);
  if (!run.plan->serving) return;
  families.counter("heapsoak_config_reloads_total", "Reloads of the config, refused ones included.",
                   health.config_reloads);
  families.counter("heapsoak_config_reload_failures_total", "Reloads that were refused, and changed nothing.",
                   health.failed_config_reloads);
  families.gauge("heapsoak_config_last_reload_successful", "0 if the latest reload was refused.",
                 health.config_problem.empty() ? 1 : 0);
  for (const WorkloadPlan& workload : run.plan->workloads) {
    if (!workload.traits.found_by.empty()) continue;
    families.gauge("heapsoak_build_refused",
                   "1 if the latest reload found a broken build, and kept the old one.",
                   health.refused_builds.count(workload.name), {{"workload", workload.name}});
  }
}

void add_memory(Families& families, const CellResult& cell) {
  const Totals& totals = cell.measures.totals;
  const Sample& latest = cell.record.process.state.latest;
  families.gauge("heapsoak_resident_bytes",
                 "The resident size of the process, the PSS of a command, or the size of linear memory.",
                 has_gone(cell.record) && !cell.record.workload.traits.found_by.empty()
                     ? std::nullopt
                     : latest.resident_bytes.number());
  families.gauge("heapsoak_peak_resident_bytes", "The highest resident size, inside calls too.",
                 totals.peak_resident_bytes.number());
  families.gauge("heapsoak_memory_limit_bytes", "The resident size at which the process is stopped.",
                 memory_limit_of(cell.record));
  for (const auto& [name, value] :
       {std::pair{"minor", totals.minor_faults}, {"major", totals.major_faults}}) {
    families.counter("heapsoak_page_faults_total", "Page faults since the first call.", value.number(),
                     {{"kind", name}});
  }
  const ResidentAccountParts& parts = cell.measures.account;
  for (const auto& [name, value] : {std::pair{"live", parts.live},
                                    {"held_not_live", parts.held_not_live},
                                    {"outside_allocator", parts.outside},
                                    {"harness", parts.harness}}) {
    families.gauge("heapsoak_resident_part_bytes", "Where the resident bytes were at the last sample.",
                   value.number(), {{"part", name}});
  }
  families.gauge("heapsoak_waste_bytes", "What the allocator holds beyond the live bytes.",
                 parts.held_not_live.number());
  for (const FigureColumn& part : parts_outside_heap)
    families.gauge("heapsoak_outside_heap_bytes", "Memory outside the allocator, by what it is.",
                   (cell.measures.last_known.*part.member).number(), {{"part", part.label}});
  for (const FigureColumn& resource : resources) {
    families.gauge("heapsoak_resources", "Descriptors, mappings, threads, processes and goroutines.",
                   (cell.measures.last_known.*resource.member).number(), {{"resource", resource.name}});
  }
  for (const auto& [name, state] : cell.record.process.state.holdings.resources)
    families.gauge("heapsoak_resource_limit", "The system's limit on a resource.", state.limit.number(),
                   {{"resource", name}});
  for (const auto& [name, value] : allocator_statistics(cell.measures)) {
    families.gauge("heapsoak_allocator_bytes", "What the allocator last said of itself.", value.number(),
                   {{"statistic", name}});
  }
}

void add_wasm(Families& families, const CellResult& cell) {
  const std::optional<WasmMeasures> wasm = measure_wasm(cell.record, cell.measures);
  if (!wasm) return;
  const Sample& latest = cell.record.process.state.latest;
  const WasmFigures& figures = wasm->figures;
  families.gauge("heapsoak_linear_memory_bytes", "The size of linear memory.",
                 latest.resident_bytes.number());
  families.gauge("heapsoak_linear_memory_touched_bytes",
                 "The resident part of linear memory at the last sample.", wasm->touched_bytes.number());
  families.gauge("heapsoak_node_resident_bytes", "The resident size of the whole Node process.",
                 latest.node_resident_bytes.number());
  families.counter("heapsoak_memory_growth_steps_total", "Times that linear memory grew.",
                   figures.growth_steps.number());
  families.counter("heapsoak_memory_growth_seconds_total", "Time spent growing linear memory.",
                   seconds_of(figures.growth_ns));
  for (const auto& [name, value] :
       {std::pair{"none", figures.module_bytes}, {"gzip", figures.module_gzip_bytes}}) {
    families.gauge("heapsoak_module_bytes", "The size of the Wasm module.", value.number(),
                   {{"compression", name}});
  }
  for (const auto& [name, value] : cold_costs(figures)) {
    families.gauge("heapsoak_cold_seconds", "What a fresh Wasm instance costs.", seconds_of(value),
                   {{"step", name}});
  }
  families.gauge("heapsoak_boundary_seconds", "The time of an empty Wasm function with the same inputs.",
                 wasm->boundary_seconds);
  families.gauge("heapsoak_boundary_ratio", "The boundary's share of the median call.", wasm->boundary_share);
  families.gauge("heapsoak_boundary_allocations_per_call", "What the glue asks of the module's allocator.",
                 wasm->boundary_allocations_per_call);
}

void add_state(Families& families, const CellResult& cell) {
  const ProcessRecord& process = cell.record.process;
  families.gauge("heapsoak_cell_up",
                 "0 if the process has crashed, was stopped at a limit, or is watched and has gone.",
                 cell.state == CellState::failed || has_gone(cell.record) ? 0 : 1);
  families.gauge("heapsoak_cell_filling", "1 while a service is in its first hour, and no limit is near.",
                 is_filling(cell) ? 1 : 0);
  families.one_of("heapsoak_cell_state", "1 for the state that the cell is in.", "state", cell_state_names,
                  cell.state);
  families.gauge("heapsoak_cell_in_turn",
                 "1 while the process is to make calls, 0 while it waits for a turn.",
                 cell.state == CellState::running && process.state.in_turn ? 1 : 0);
  families.counter("heapsoak_cell_restarts_total", "How often the cell has been given a new process.",
                   process.state.past.restarts);
  const std::optional<Duration> age = age_of(cell.record);
  if (!age) return;
  families.gauge("heapsoak_cell_age_seconds", "The time since the process was ready for its first call.",
                 to_seconds(*age));
}

void add_judgement(Families& families, const CellResult& cell) {
  families.one_of("heapsoak_cell_verdict", "1 for the cell's verdict so far.", "verdict", verdict_names,
                  cell.verdict);
  const std::optional<double> bound = cell.growth_bound_bytes_per_hour();
  families.gauge("heapsoak_growth_bound_bytes_per_second",
                 "Of a pass: steady growth that is faster is ruled out.",
                 bound ? std::optional(*bound / 3600) : std::nullopt);
  // Several programs of a cell may have a finding of one kind.
  std::map<Part, double> soonest;
  std::map<FindingKind, double> growth;
  for (const Finding& finding : cell.findings) {
    if (finding.seconds_to_limit) {
      double& seconds = soonest.try_emplace(finding.resource, infinity).first->second;
      seconds = std::min(seconds, *finding.seconds_to_limit);
    }
    if (finding.growth_bytes_per_hour) growth[finding.kind] += *finding.growth_bytes_per_hour;
  }
  for (const auto& [kind, bytes] : growth)
    families.gauge("heapsoak_finding_growth_bytes_per_hour",
                   "The slope of the memory that a finding is about.", bytes, {{"kind", name_of(kind)}});
  for (const auto& [resource, seconds] : soonest) {
    if (resource == Part::none) continue;
    families.gauge("heapsoak_time_to_resource_limit_seconds",
                   "When a leaking resource would reach its limit.", seconds,
                   {{"resource", name_of(resource)}});
  }
  add_findings(families, cell);
  if (const auto forecast = cell.largest_forecast(); !forecast.empty()) {
    const SizeForecast& size = forecast.back();
    for (const auto& [estimate, bytes] :
         {std::pair("low", size.low), {"likely", size.likely}, {"high", size.high}}) {
      families.gauge("heapsoak_forecast_resident_bytes",
                     "The resident size at ten times the cell's age, if it is rising.", std::optional(bytes),
                     {{"estimate", estimate}});
    }
  }
  families.gauge("heapsoak_resident_growth_bytes_per_hour", "The present slope of the resident size.",
                 cell.trends ? cell.trends->resident_bytes_per_hour : std::nullopt);
  families.gauge("heapsoak_time_to_memory_limit_seconds", "When rising memory would reach the limit.",
                 soonest.contains(Part::none) ? std::optional(soonest.at(Part::none)) : std::nullopt);
}

}  // namespace

std::vector<std::string> render_metrics(const RunResult& result) {
  const RunRecord& run = result.record;
  Families families;
  families.gauge("heapsoak_build_info", "The version of heapsoak.", 1, {{"version", run.heapsoak_version}});
  families.gauge("heapsoak_run_info", "Whether this is a run with an end or the daemon.", 1,
                 {{"command", run.plan->serving ? "serve" : "run"}});
  families.gauge("heapsoak_elapsed_seconds", "The time since the soak began.", to_seconds(run.elapsed));
  if (run.plan->duration)
    families.gauge("heapsoak_planned_duration_seconds", "The length of a run that ends at a set time.",
                   to_seconds(*run.plan->duration + run.extension));
  families.gauge("heapsoak_trend_window_seconds", "The window over which the daemon judges trends.",
                 to_seconds(run.plan->window));
  add_health(families, run);
  std::set<std::string_view> named;
  for (const CellResult& cell : result.cells) {
    const AllocatorPlan& allocator = cell.record.allocator;
    if (!named.insert(allocator.name).second) continue;
    families.gauge("heapsoak_allocator_info", "The version of each allocator, if it tells.", 1,
                   {{"allocator", allocator.name},
                    {"base", allocator.base},
                    {"version", cell.record.run.facts.of(cell.record.workload, allocator).version}});
  }
  for (const CellResult& cell : result.cells) {
    if (has_aged_out(cell)) continue;
    families.label_with({{"workload", cell.record.workload.name}, {"allocator", cell.record.allocator.name}});
    (cell.record.workload.has_calls() ? add_calls : add_program)(families, cell);
    add_counts(families, cell);
    add_reloads(families, cell);
    add_memory(families, cell);
    add_wasm(families, cell);
    add_state(families, cell);
    add_judgement(families, cell);
    add_sites(families, cell);
  }
  return families.take_pieces();
}

}  // namespace heapsoak
