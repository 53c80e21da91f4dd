#pragma once

#include "record/sample_columns.hpp"
#include "record/watch_order.hpp"

namespace heapsoak::encoding {

// Each struct lists its fields once, for both directions. A field that is missing keeps its default.
void fields(KeptFile& value, auto visit) {
  visit("name", value.name);
  visit("origin", value.origin);
  visit("digest", value.digest);
}

void fields(KeptBuild& value, auto visit) {
  visit("folder", value.folder);
  visit("files", value.files);
  visit("has_inputs", value.has_inputs);
}

void fields(Shard& value, auto visit) {
  visit("index", value.index);
  visit("count", value.count);
  visit("workloads", value.workloads);
  visit("terms", value.terms);
}

void fields(TriedAllocator& value, auto visit) {
  visit("name", value.name);
  visit("where", value.where);
  visit("base", value.base);
  visit("library", value.library);
  visit("env", value.env);
  visit("version", value.version);
  visit("kept", value.kept);
}

void fields(CommandPlan& value, auto visit) {
  visit("words", value.words);
  visit("load", value.load);
  visit("env", value.env);
  visit("directory", value.directory);
  visit("program", value.program);
  visit("load_program", value.load_program);
  visit("ready", value.ready.kind);
  visit("ready_words", value.ready.words);
  visit("ready_timeout_ns", value.ready.timeout);
  visit("stop_signal", value.stop.signal);
  visit("stop_timeout_ns", value.stop.timeout);
}

void fields(WatchOrder& value, auto visit) {
  visit("command", value.command);
  visit("probe", value.probe);
  visit("allocator", value.allocator);
  visit("allocator_env", value.allocator_env);
  visit("memory_limit", value.memory_limit);
  visit("answer_timeout", value.answer_timeout);
  visit("signals_ignored", value.signals.ignored);
  visit("signals_blocked", value.signals.blocked);
  visit("descriptors", value.descriptors);
  visit("wants_sites", value.wants_sites);
  visit("is_preflight", value.is_preflight);
}

void fields(ModulePlan& value, auto visit) {
  visit("builtin", value.builtin);
  visit("module", value.file);
}

void fields(PatternPlan&, auto) {}

void fields(WasmPlan& value, auto visit) { visit("driver", value.driver); }

void fields(WasmFigures& value, auto visit) {
  for (const WasmField& field : wasm_fields) visit(field.name, value.*field.member);
}

void fields(trace::Totals& value, auto visit) {
  visit("requests", value.requests);
  visit("milliseconds", value.milliseconds);
  visit("threads", value.threads);
  visit("seats", value.seats);
  visit("slots", value.slots);
  visit("live_bytes", value.live_bytes);
  visit("peak_live_bytes", value.peak_live_bytes);
  visit("unmatched_frees", value.unmatched_frees);
  visit("missed_frees", value.missed_frees);
}

void fields(trace::CoursePoint& value, auto visit) {
  visit("requests", value.requests);
  visit("milliseconds", value.milliseconds);
  visit("live_bytes", value.live_bytes);
}

void fields(TracePlan& value, auto visit) {
  visit("path", value.path);
  visit("speed", value.speed);
  visit("calls_per_lap", value.calls_per_lap);
  visit("origin", value.summary.origin);
  visit("ending", value.summary.ending);
  visit("totals", value.summary.totals);
  visit("course", value.summary.course);
}

void fields(WorkloadPlan& value, auto visit) {
  visit("name", value.name);
  visit("where", value.where);
  visit("params", value.params);
  visit("inputs", value.input_paths);
  visit("input_count", value.input_count);
  visit("threads", value.threads);
  visit("arena_bytes", value.arena_bytes);
  visit("rate", value.rate);
  visit("reload_calls", value.reload_calls);
  visit("reload_interval_ns", value.reload_interval);
  visit("schedule", value.schedule);
  visit("variant_of", value.variant_of);
  visit("budget", value.budget);
  visit("tolerance", value.tolerance);
  visit("allow", value.allow);
  visit("age_unit", value.traits.age_unit);
  visit("memory", value.traits.memory);
  visit("may_be_rerun", value.traits.may_be_rerun);
  visit("is_reloadable", value.traits.is_reloadable);
  visit("takes_inputs", value.traits.takes_inputs);
  visit("has_load", value.traits.has_load);
  visit("must_run_alone", value.traits.must_run_alone);
  visit("calls_per_lap", value.traits.calls_per_lap);
  visit("time_to_stop_ns", value.traits.time_to_stop);
  visit("uncountable_because", value.traits.uncountable_because);
  visit("ages_differ_because", value.traits.ages_differ_because);
}

void fields(Plan& value, auto visit) {
  visit("config_file", value.config_file);
  visit("serving", value.serving);
  visit("duration_ns", value.duration);
  visit("calls", value.calls);
  visit("seed", value.seed);
  visit("jobs", value.jobs);
  visit("memory_limit", value.memory_limit);
  visit("call_timeout_ns", value.call_timeout);
  visit("min_growth", value.min_growth);
  visit("window_ns", value.window);
  visit("check_budget", value.checks.budget);
  visit("check_trend", value.checks.trend);
  visit("check_regression", value.checks.regression);
  visit("shard", value.shard);
  visit("is_selection", value.is_selection);
}

void fields(Machine& value, auto visit) {
  visit("hostname", value.hostname);
  visit("system", value.system);
  visit("kernel", value.kernel);
  visit("cpu", value.cpu);
  visit("huge_pages", value.huge_pages);
  visit("cores", value.cores);
  visit("memory_bytes", value.memory_bytes);
}

void fields(Sample& value, auto visit) {
  for (const auto& column : counter_columns) visit(column.name, value.*column.member);
  for (const auto& column : figure_columns) visit(column.name, value.*column.member);
}

void fields(Counts& value, auto visit) {
  visit("sample", value.sample);
  visit("sizes", value.sizes);
}

void fields(ProcessEnd& value, auto visit) {
  visit("kind", value.kind);
  visit("cause", value.cause);
  visit("last_output", value.last_output);
  visit("by_stop_signal", value.by_stop_signal);
  visit("scene", value.scene);
}

void fields(Site& value, auto visit) {
  visit("growth_bytes", value.growth_bytes);
  visit("live_bytes", value.live_bytes);
  visit("frames", value.frames);
}

void fields(CrashTally& value, auto visit) {
  visit("count", value.count);
  visit("last_signal", value.last_signal);
  visit("last_at_ms", value.last_at_ms);
}

void fields(ProgramState& value, auto visit) {
  visit("processes", value.processes);
  visit("processes_seen", value.processes_seen);
  visit("runtime", value.runtime);
  visit("uncounted_because", value.uncounted_because);
  visit("notes", value.notes);
  visit("load_starts", value.load_starts);
  visit("load_failures", value.load_failures);
  visit("load_fault", value.load_fault);
  visit("load_output", value.load_output);
  visit("frees_unknown_because", value.frees_unknown_because);
  visit("worker_crashes", value.worker_crashes);
  visit("stalled_ms", value.stalled_ms);
  visit("bytes_left_at_exit", value.bytes_left_at_exit);
  visit("stop_fault", value.stop_fault);
}

void fields(WatchNews& value, auto visit) {
  visit("program", value.program);
  visit("sites", value.sites);
  visit("end", value.end);
}

void fields(FailureScene& value, auto visit) {
  visit("signal", value.signal);
  visit("call", value.call);
  visit("input", value.input);
  visit("stack", value.stack);
}

void fields(Finding& value, auto visit) {
  visit("kind", value.kind);
  visit("message", value.message);
  visit("advice", value.advice);
  visit("growth_bytes_per_call", value.growth_bytes_per_call);
  visit("growth_bytes_per_hour", value.growth_bytes_per_hour);
  visit("slowdown_factor", value.slowdown_factor);
  visit("last_output", value.last_output);
  visit("scene", value.scene);
  visit("before_restart", value.before_restart);
  visit("sites", value.sites);
  visit("measure", value.measure);
  visit("value", value.value);
  visit("limit", value.limit);
}

void fields(Fingerprint& value, auto visit) {
  visit("setting", value.setting);
  visit("build", value.build);
}

void fields(Period& value, auto visit) {
  visit("start", value.start);
  visit("latency_before", value.latency_before);
}

void fields(ReloadMark& value, auto visit) {
  visit("calls", value.calls);
  visit("new_build", value.new_build);
}

void fields(ReloadCounts& value, auto visit) {
  visit("done", value.done);
  visit("failed", value.failed);
  visit("not_unloaded", value.not_unloaded);
  visit("took_ns", value.took_ns);
}

void fields(Reloads& value, auto visit) {
  visit("counts", value.counts);
  visit("failure", value.failure);
  visit("failure_time_ns", value.failure_time_ns);
  visit("marks", value.marks);
}

void fields(Totals& value, auto visit) {
  visit("calls", value.calls);
  visit("failed_calls", value.failed_calls);
  visit("skipped_calls", value.skipped_calls);
  visit("running_ns", value.running_ns);
  visit("minor_faults", value.minor_faults);
  visit("major_faults", value.major_faults);
  visit("peak_resident_bytes", value.peak_resident_bytes);
  visit("latency", value.latency);
  visit("reloads", value.reloads);
  visit("counted_calls", value.counted_calls);
  visit("allocations", value.allocations);
  visit("frees", value.frees);
  visit("allocated_bytes", value.allocated_bytes);
  visit("sizes", value.sizes);
  visit("sized_bytes", value.sized_bytes);
}

void fields(CarriedFinding& value, auto visit) {
  visit("finding", value.finding);
  visit("age_ns", value.age);
  visit("quiet_ns", value.quiet);
}

void fields(EarlierProcesses& value, auto visit) {
  visit("restarts", value.restarts);
  visit("totals", value.totals);
  visit("findings", value.findings);
  visit("longest_judged_ns", value.longest_judged);
}

void fields(ProcessState& value, auto visit) {
  visit("started", value.started);
  visit("latest", value.latest);
  visit("latency", value.latency);
  visit("counts", value.counts);
  visit("marks", value.marks);
  visit("first_failure", value.first_failure);
  visit("after_purge", value.after_purge);
  visit("sites", value.sites);
  visit("program", value.program);
  visit("wasm", value.wasm);
  visit("end", value.end);
  visit("crew", value.group);
  visit("retired", value.retired);
  visit("fingerprint", value.fingerprint);
  visit("last_failure_ns", value.last_failure_ns);
  visit("standing", value.standing);
  visit("period", value.period);
  visit("reloads", value.reloads);
  visit("past", value.past);
  visit("time_asked_for_ns", value.time_asked_for);
  visit("slowdown_test", value.slowdown_test);
  visit("young_crash", value.young_crash);
  visit("young_crash_ns", value.young_crash_ns);
}

void fields(Histogram& value, auto visit) {
  visit("total_ticks", value.total_ticks);
  visit("buckets", value.buckets);
}

void fields(gate::CountMark& value, auto visit) {
  visit("calls", value.calls);
  visit("counted_calls", value.counted_calls);
  visit("allocations", value.allocations);
  visit("bytes", value.bytes);
  visit("live_blocks", value.live_blocks);
  visit("live_bytes", value.live_bytes);
}

void fields(gate::MemoryPoint& value, auto visit) {
  visit("calls", value.calls);
  visit("resident", value.resident);
  visit("peak", value.peak);
  visit("slack", value.slack);
  visit("peak_live", value.peak_live);
  visit("allocations", value.allocations);
}

void fields(gate::Profile& value, auto visit) {
  visit("terms", value.terms);
  visit("allocator", value.allocator);
  visit("code", value.code);
  visit("wasm_twin", value.twin_build);
  visit("counts", value.counts);
  visit("memory", value.memory);
  visit("median_seconds", value.median_seconds);
  visit("seconds_per_call", value.seconds_per_call);
  visit("peak", value.peak);
  visit("has_exited", value.has_exited);
}

void fields(gate::Rerun& value, auto visit) {
  visit("ratio", value.ratio);
  visit("low", value.low);
  visit("high", value.high);
  visit("of_mean", value.of_mean);
  visit("processes", value.processes);
  visit("is_confirmed", value.is_confirmed);
  visit("old_seconds", value.old_seconds);
  visit("resident_excess", value.resident_excess);
}

void fields(gate::BusiestNight& value, auto visit) {
  visit("allocations_per_second", value.allocations_per_second);
  visit("resident_bytes", value.resident_bytes);
}

void fields(gate::Reference& value, auto visit) {
  visit("run", value.run);
  visit("started_at", value.started_at);
  visit("is_anchor", value.is_anchor);
  visit("host", value.host);
  visit("profile", value.profile);
  visit("nightly_wander", value.nightly_wander);
  visit("busiest_night", value.busiest_night);
  visit("rerun", value.rerun);
  visit("not_rerun_because", value.not_rerun_because);
  visit("old_recounts", value.old_recounts);
  visit("new_recounts", value.new_recounts);
  visit("not_recounted_because", value.not_recounted_because);
}

void fields(gate::NightPoint& value, auto visit) {
  visit("workload", value.workload);
  visit("allocator", value.allocator);
  visit("terms", value.terms);
  visit("has_figures", value.has_figures);
  visit("allocations_per_call", value.allocations_per_call);
  visit("resident_bytes", value.resident_bytes);
  visit("median_seconds", value.median_seconds);
  visit("time_ratio", value.time_ratio);
  visit("allocations_per_second", value.allocations_per_second);
}

void fields(gate::Night& value, auto visit) {
  visit("started_at", value.started_at);
  visit("verdict", value.verdict);
  visit("needs_acceptance", value.needs_acceptance);
  visit("cells", value.cells);
}

void fields(gate::CellGate& value, auto visit) {
  visit("workload", value.workload);
  visit("allocator", value.allocator);
  visit("references", value.references);
}

void fields(CountSite& value, auto visit) {
  visit("allocations_per_call", value.allocations_per_call);
  visit("bytes_per_call", value.bytes_per_call);
  visit("change_per_call", value.change_per_call);
  visit("frames", value.frames);
}

void fields(gate::Recount& value, auto visit) {
  visit("spread", value.spread);
  visit("live_blocks_spread", value.live_blocks_spread);
  visit("live_bytes_spread", value.live_bytes_spread);
  visit("live_sites", value.live_sites);
  visit("sites", value.sites);
}

void fields(gate::Gate& value, auto visit) {
  visit("has_baseline", value.has_baseline);
  visit("cells", value.cells);
  visit("recounts", value.recounts);
  visit("notes", value.notes);
  visit("nights", value.nights);
}

inline constexpr std::array<std::string_view, 2> age_unit_names{"calls", "milliseconds"};
inline constexpr std::array<std::string_view, 2> gauge_names{"resident_size", "linear_memory"};

constexpr const auto& names_for(AgeUnit) { return age_unit_names; }
constexpr const auto& names_for(MemoryGauge) { return gauge_names; }
constexpr const auto& names_for(ReadyKind) { return ready_names; }
constexpr const auto& names_for(Schedule) { return schedule_names; }
constexpr const auto& names_for(trace::Origin) { return trace::origin_names; }
constexpr const auto& names_for(trace::Ending) { return trace::ending_names; }
constexpr const auto& names_for(EndKind) { return end_names; }
constexpr const auto& names_for(FindingKind) { return finding_names; }

}  // namespace heapsoak::encoding
