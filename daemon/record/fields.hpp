#pragma once

#include "record/run_record.hpp"
#include "record/sample_columns.hpp"

namespace heapsoak::encoding {

// Each struct lists its fields once, for both directions. A field that is missing keeps its default.
template <typename Visit>
void fields(KeptFile& value, Visit visit) {
  visit("name", value.name);
  visit("origin", value.origin);
  visit("digest", value.digest);
}

template <typename Visit>
void fields(KeptBuild& value, Visit visit) {
  visit("folder", value.folder);
  visit("files", value.files);
  visit("has_inputs", value.has_inputs);
}

template <typename Visit>
void fields(Shard& value, Visit visit) {
  visit("index", value.index);
  visit("count", value.count);
  visit("workloads", value.workloads);
  visit("terms", value.terms);
}

template <typename Visit>
void fields(AllocatorPlan& value, Visit visit) {
  visit("name", value.name);
  visit("where", value.where);
  visit("base", value.base);
  visit("library", value.library);
  visit("env", value.env);
  visit("version", value.version);
  visit("kept", value.kept);
}

template <typename Visit>
void fields(CommandPlan& value, Visit visit) {
  visit("words", value.words);
  visit("load", value.load);
  visit("env", value.env);
  visit("directory", value.directory);
  visit("program", value.program);
}

template <typename Visit>
void fields(WasmPlan& value, Visit visit) {
  visit("builds", value.builds);
  visit("twin", value.twin);
  visit("driver", value.driver);
}

template <typename Visit>
void fields(WasmFigures& value, Visit visit) {
  for (const WasmField& field : wasm_fields) visit(field.name, value.*field.member);
}

template <typename Visit>
void fields(trace::Totals& value, Visit visit) {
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

template <typename Visit>
void fields(trace::CoursePoint& value, Visit visit) {
  visit("requests", value.requests);
  visit("milliseconds", value.milliseconds);
  visit("live_bytes", value.live_bytes);
}

template <typename Visit>
void fields(TracePlan& value, Visit visit) {
  visit("path", value.path);
  visit("speed", value.speed);
  visit("calls_per_lap", value.calls_per_lap);
  visit("origin", value.summary.origin);
  visit("ending", value.summary.ending);
  visit("totals", value.summary.totals);
  visit("course", value.summary.course);
}

template <typename Visit>
void fields(WorkloadPlan& value, Visit visit) {
  visit("name", value.name);
  visit("where", value.where);
  visit("builtin", value.builtin);
  visit("module", value.module);
  visit("command", value.command);
  visit("wasm", value.wasm);
  visit("trace", value.trace);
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
  visit("terms", value.terms);
  visit("kept", value.kept);
  visit("uncountable_because", value.uncountable_because);
  visit("ages_differ_because", value.ages_differ_because);
}

template <typename Visit>
void fields(Plan& value, Visit visit) {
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
  visit("allocators", value.allocators);
  visit("workloads", value.workloads);
}

template <typename Visit>
void fields(Machine& value, Visit visit) {
  visit("hostname", value.hostname);
  visit("system", value.system);
  visit("kernel", value.kernel);
  visit("cpu", value.cpu);
  visit("huge_pages", value.huge_pages);
  visit("cores", value.cores);
  visit("memory_bytes", value.memory_bytes);
}

template <typename Visit>
void fields(Sample& value, Visit visit) {
  for (const auto& column : counter_columns) visit(column.name, value.*column.member);
  for (const auto& column : figure_columns) visit(column.name, value.*column.member);
}

template <typename Visit>
void fields(Counts& value, Visit visit) {
  visit("sample", value.sample);
  visit("sizes", value.sizes);
}

template <typename Visit>
void fields(ProcessEnd& value, Visit visit) {
  visit("kind", value.kind);
  visit("cause", value.cause);
  visit("last_output", value.last_output);
  visit("by_stop_signal", value.by_stop_signal);
  visit("scene", value.scene);
}

template <typename Visit>
void fields(Site& value, Visit visit) {
  visit("growth_bytes", value.growth_bytes);
  visit("live_bytes", value.live_bytes);
  visit("frames", value.frames);
}

template <typename Visit>
void fields(CrashTally& value, Visit visit) {
  visit("count", value.count);
  visit("last_signal", value.last_signal);
  visit("last_at_ms", value.last_at_ms);
}

template <typename Visit>
void fields(ProgramState& value, Visit visit) {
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

template <typename Visit>
void fields(WatchNews& value, Visit visit) {
  visit("program", value.program);
  visit("sites", value.sites);
  visit("end", value.end);
}

template <typename Visit>
void fields(FailureScene& value, Visit visit) {
  visit("signal", value.signal);
  visit("call", value.call);
  visit("input", value.input);
  visit("stack", value.stack);
}

template <typename Visit>
void fields(Finding& value, Visit visit) {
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

template <typename Visit>
void fields(Fingerprint& value, Visit visit) {
  visit("setting", value.setting);
  visit("build", value.build);
}

template <typename Visit>
void fields(Period& value, Visit visit) {
  visit("start", value.start);
  visit("latency_before", value.latency_before);
}

template <typename Visit>
void fields(ReloadMark& value, Visit visit) {
  visit("calls", value.calls);
  visit("new_build", value.new_build);
}

template <typename Visit>
void fields(ReloadCounts& value, Visit visit) {
  visit("done", value.done);
  visit("failed", value.failed);
  visit("not_unloaded", value.not_unloaded);
  visit("took_ns", value.took_ns);
}

template <typename Visit>
void fields(Reloads& value, Visit visit) {
  visit("counts", value.counts);
  visit("failure", value.failure);
  visit("failure_time_ns", value.failure_time_ns);
  visit("marks", value.marks);
}

template <typename Visit>
void fields(Totals& value, Visit visit) {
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

template <typename Visit>
void fields(CarriedFinding& value, Visit visit) {
  visit("finding", value.finding);
  visit("age_ns", value.age);
  visit("quiet_ns", value.quiet);
}

template <typename Visit>
void fields(EarlierProcesses& value, Visit visit) {
  visit("restarts", value.restarts);
  visit("totals", value.totals);
  visit("findings", value.findings);
  visit("longest_judged_ns", value.longest_judged);
}

template <typename Visit>
void fields(ProcessState& value, Visit visit) {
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

template <typename Visit>
void fields(Histogram& value, Visit visit) {
  visit("total_ticks", value.total_ticks);
  visit("buckets", value.buckets);
}

template <typename Visit>
void fields(gate::CountMark& value, Visit visit) {
  visit("calls", value.calls);
  visit("counted_calls", value.counted_calls);
  visit("allocations", value.allocations);
  visit("bytes", value.bytes);
  visit("live_blocks", value.live_blocks);
  visit("live_bytes", value.live_bytes);
}

template <typename Visit>
void fields(gate::MemoryPoint& value, Visit visit) {
  visit("calls", value.calls);
  visit("resident", value.resident);
  visit("peak", value.peak);
  visit("slack", value.slack);
  visit("peak_live", value.peak_live);
  visit("allocations", value.allocations);
}

template <typename Visit>
void fields(gate::Profile& value, Visit visit) {
  visit("terms", value.terms);
  visit("allocator", value.allocator);
  visit("code", value.code);
  visit("wasm_twin", value.wasm_twin);
  visit("counts", value.counts);
  visit("memory", value.memory);
  visit("median_seconds", value.median_seconds);
  visit("seconds_per_call", value.seconds_per_call);
  visit("peak", value.peak);
  visit("has_exited", value.has_exited);
}

template <typename Visit>
void fields(gate::Rerun& value, Visit visit) {
  visit("ratio", value.ratio);
  visit("low", value.low);
  visit("high", value.high);
  visit("of_mean", value.of_mean);
  visit("processes", value.processes);
  visit("is_confirmed", value.is_confirmed);
  visit("old_seconds", value.old_seconds);
  visit("resident_excess", value.resident_excess);
}

template <typename Visit>
void fields(gate::BusiestNight& value, Visit visit) {
  visit("allocations_per_second", value.allocations_per_second);
  visit("resident_bytes", value.resident_bytes);
}

template <typename Visit>
void fields(gate::Reference& value, Visit visit) {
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

template <typename Visit>
void fields(gate::NightPoint& value, Visit visit) {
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

template <typename Visit>
void fields(gate::Night& value, Visit visit) {
  visit("started_at", value.started_at);
  visit("verdict", value.verdict);
  visit("needs_acceptance", value.needs_acceptance);
  visit("cells", value.cells);
}

template <typename Visit>
void fields(gate::CellGate& value, Visit visit) {
  visit("workload", value.workload);
  visit("allocator", value.allocator);
  visit("references", value.references);
}

template <typename Visit>
void fields(CountSite& value, Visit visit) {
  visit("allocations_per_call", value.allocations_per_call);
  visit("bytes_per_call", value.bytes_per_call);
  visit("change_per_call", value.change_per_call);
  visit("frames", value.frames);
}

template <typename Visit>
void fields(gate::Recount& value, Visit visit) {
  visit("spread", value.spread);
  visit("live_blocks_spread", value.live_blocks_spread);
  visit("live_bytes_spread", value.live_bytes_spread);
  visit("live_sites", value.live_sites);
  visit("sites", value.sites);
}

template <typename Visit>
void fields(gate::Gate& value, Visit visit) {
  visit("has_baseline", value.has_baseline);
  visit("cells", value.cells);
  visit("recounts", value.recounts);
  visit("notes", value.notes);
  visit("nights", value.nights);
}

constexpr const auto& names_for(Schedule) { return schedule_names; }
constexpr const auto& names_for(trace::Origin) { return trace::origin_names; }
constexpr const auto& names_for(trace::Ending) { return trace::ending_names; }
constexpr const auto& names_for(EndKind) { return end_names; }
constexpr const auto& names_for(FindingKind) { return finding_names; }

}  // namespace heapsoak::encoding
