#pragma once

#include "record/bisection.hpp"
#include "record/explanation.hpp"
#include "record/isolation.hpp"
#include "record/sample_columns.hpp"
#include "record/tuning.hpp"
#include "record/watch_order.hpp"

namespace heapsoak::encoding {

template <typename Value>
struct Field {
  Field(const char* stored_as, Value& member) : name(stored_as), value(member) {}
  const char* name;
  Value& value;
};

// A member that is stored under its own name. If you rename one, keep its stored name with a Field.
#define FIELD(member) Field(#member, it.member)

// Each struct lists its fields once, for both directions. A field that is missing keeps its default.
void fields(KeptFile& it, auto visit) { visit(FIELD(name), FIELD(origin), FIELD(digest)); }

void fields(KeptBuild& it, auto visit) { visit(FIELD(folder), FIELD(files), FIELD(has_inputs)); }

void fields(Shard& it, auto visit) { visit(FIELD(index), FIELD(count), FIELD(workloads), FIELD(terms)); }

void fields(TriedAllocator& it, auto visit) {
  visit(FIELD(name), FIELD(where), FIELD(base), FIELD(library), FIELD(env), FIELD(version), FIELD(kept));
}

void fields(NamedLoad& it, auto visit) { visit(FIELD(name), FIELD(words), FIELD(program)); }

void fields(CopiedFile& it, auto visit) { visit(FIELD(name), FIELD(source), FIELD(placeholders)); }

void fields(Image& it, auto visit) {
  visit(FIELD(name), FIELD(id), FIELD(env), FIELD(exposed_port), FIELD(cannot_load_because), FIELD(user));
}

void fields(CommandPlan& it, auto visit) {
  visit(FIELD(words), FIELD(loads), FIELD(env), FIELD(directory), FIELD(program), FIELD(image), FIELD(name),
        FIELD(services), FIELD(setup), FIELD(copies), Field("ready_is_chosen", it.ready.is_chosen),
        FIELD(files), Field("ready", it.ready.kind), Field("ready_words", it.ready.words),
        Field("ready_timeout_ns", it.ready.timeout), Field("stop_signal", it.stop.signal),
        Field("stop_timeout_ns", it.stop.timeout));
}

void fields(ProcessPlan& it, auto visit) {
  visit(FIELD(selector), FIELD(text), FIELD(start_ticks), FIELD(program), FIELD(found_by), FIELD(service),
        FIELD(loaded));
}

void fields(TrialTerms& it, auto visit) {
  visit(FIELD(load_runs), FIELD(pause_at), FIELD(pause_for), FIELD(preload), FIELD(variables),
        FIELD(script_folder), FIELD(scratch_folder), FIELD(cgroup));
}

void fields(DriveTerms& it, auto visit) { visit(FIELD(relay_port), FIELD(collects)); }

void fields(isolate::Amount& it, auto visit) { visit(FIELD(value), FIELD(low), FIELD(high)); }

void fields(isolate::Cause& it, auto visit) {
  visit(FIELD(steps), FIELD(proof), FIELD(bytes_per_repeat), FIELD(count_per_repeat), FIELD(repeats),
        FIELD(needs_new_values), FIELD(needs_early_leave), FIELD(input_bytes), FIELD(shrunk_input_bytes),
        FIELD(frames), FIELD(held_by), FIELD(reproducer), FIELD(credentials), FIELD(has_unread_bytes));
}

void fields(isolate::Isolation& it, auto visit) {
  visit(FIELD(workload), FIELD(allocator), FIELD(outcome), FIELD(step_kind), FIELD(resource), FIELD(causes),
        FIELD(cleared), FIELD(bounded), FIELD(cleared_share), FIELD(recorded_requests), FIELD(experiments),
        FIELD(notes), FIELD(is_interrupted));
}

void fields(Commit& it, auto visit) { visit(FIELD(id), FIELD(is_dirty)); }

void fields(bisect::Level& it, auto visit) { visit(FIELD(value), FIELD(low), FIELD(high)); }

void fields(bisect::Fault& it, auto visit) {
  visit(FIELD(workload), FIELD(allocator), FIELD(kind), FIELD(part), FIELD(measure), FIELD(process),
        FIELD(has_calls), FIELD(needs_profiler), FIELD(is_in_script), FIELD(allocations_per_second),
        FIELD(full_length), FIELD(step_length), FIELD(seconds_per_age), FIELD(start_seconds),
        FIELD(sampling_interval), FIELD(replies_per_second), FIELD(served_bytes_per_second),
        FIELD(ends_by_itself), FIELD(has_trouble));
}

void fields(bisect::SiteShare& it, auto visit) {
  visit(FIELD(key), FIELD(frames), FIELD(share), FIELD(holder));
}

void fields(bisect::Reading& it, auto visit) { visit(FIELD(total), FIELD(sites), FIELD(unlisted_share)); }

void fields(bisect::Step& it, auto visit) {
  visit(FIELD(commit), FIELD(subject), FIELD(position), FIELD(seconds), FIELD(length), FIELD(run),
        FIELD(was_built), FIELD(is_clean), FIELD(has_failed_to_build), FIELD(trouble), FIELD(reading),
        FIELD(in_turns_with), FIELD(answer), FIELD(level));
}

void fields(bisect::Strand& it, auto visit) {
  visit(FIELD(keys), FIELD(at_good), FIELD(at_bad), FIELD(is_dropped));
}

void fields(bisect::Culprit& it, auto visit) {
  visit(FIELD(commits), FIELD(subject), FIELD(before), FIELD(strand), FIELD(jump), FIELD(share), FIELD(turns),
        FIELD(frames), FIELD(diff), FIELD(diff_touches_site), FIELD(changed_loads), FIELD(ends_growth_at),
        FIELD(near_site));
}

void fields(bisect::Bisection& it, auto visit) {
  visit(FIELD(good), FIELD(bad), FIELD(commits), FIELD(build), FIELD(question), FIELD(outcome),
        FIELD(because), FIELD(fault), FIELD(strands), FIELD(steps), FIELD(culprits), FIELD(candidates),
        FIELD(is_unfinished), FIELD(needs_clean_builds), FIELD(builds), FIELD(seconds), FIELD(borrowed),
        FIELD(notes));
}

void fields(WatchOrder& it, auto visit) {
  visit(FIELD(command), FIELD(probe), FIELD(allocator), FIELD(allocator_env), FIELD(memory_limit),
        FIELD(answer_timeout), Field("signals_ignored", it.signals.ignored),
        Field("signals_blocked", it.signals.blocked), FIELD(descriptors), FIELD(wants_sites),
        FIELD(known_sites), FIELD(private_folder), FIELD(engine), FIELD(is_preflight), FIELD(trial),
        FIELD(drive), FIELD(process));
}

void fields(ModulePlan& it, auto visit) { visit(FIELD(builtin), Field("module", it.file)); }

void fields(PatternPlan&, auto) {}

void fields(WasmPlan& it, auto visit) { visit(FIELD(driver)); }

void fields(WasmFigures& value, auto visit) {
  for (const WasmField& field : wasm_fields) visit(Field(field.name, value.*field.member));
}

void fields(trace::Totals& it, auto visit) {
  visit(FIELD(requests), FIELD(milliseconds), FIELD(threads), FIELD(seats), FIELD(slots), FIELD(live_bytes),
        FIELD(peak_live_bytes), FIELD(unmatched_frees), FIELD(missed_frees));
}

void fields(trace::CoursePoint& it, auto visit) {
  visit(FIELD(requests), FIELD(milliseconds), FIELD(live_bytes));
}

void fields(TracePlan& it, auto visit) {
  visit(FIELD(path), FIELD(speed), FIELD(calls_per_lap), Field("origin", it.summary.origin),
        Field("ending", it.summary.ending), Field("totals", it.summary.totals),
        Field("course", it.summary.course));
}

void fields(WorkloadPlan& it, auto visit) {
  visit(FIELD(name), FIELD(where), FIELD(params), Field("inputs", it.input_paths), FIELD(input_count),
        FIELD(threads), FIELD(arena_bytes), FIELD(rate), FIELD(reload_calls),
        Field("reload_interval_ns", it.reload_interval), FIELD(schedule), FIELD(variant_of), FIELD(budget),
        FIELD(tolerance), FIELD(allow), Field("warm_up_calls", it.warm_up.calls),
        Field("warm_up_ns", it.warm_up.time), FIELD(ceiling), FIELD(known_sites),
        Field("age_unit", it.traits.age_unit), Field("memory", it.traits.memory),
        Field("may_be_rerun", it.traits.may_be_rerun), Field("is_reloadable", it.traits.is_reloadable),
        Field("takes_inputs", it.traits.takes_inputs), Field("has_load", it.traits.has_load),
        Field("must_run_alone", it.traits.must_run_alone),
        Field("is_only_watched", it.traits.is_only_watched), Field("is_followed", it.traits.is_followed),
        Field("is_read_from_outside", it.traits.is_read_from_outside),
        Field("calls_per_lap", it.traits.calls_per_lap), Field("time_to_stop_ns", it.traits.time_to_stop),
        Field("uncountable_because", it.traits.uncountable_because),
        Field("ages_differ_because", it.traits.ages_differ_because));
}

void fields(Plan& it, auto visit) {
  visit(FIELD(config_file), FIELD(serving), Field("duration_ns", it.duration), FIELD(calls), FIELD(seed),
        FIELD(jobs), FIELD(memory_limit), Field("call_timeout_ns", it.call_timeout), FIELD(min_growth),
        Field("window_ns", it.window), Field("check_budget", it.checks.budget),
        Field("check_trend", it.checks.trend), Field("check_regression", it.checks.regression), FIELD(shard),
        FIELD(is_selection), FIELD(finds_services));
}

void fields(Machine& it, auto visit) {
  visit(FIELD(hostname), FIELD(system), FIELD(kernel), FIELD(cpu), FIELD(huge_pages), FIELD(cores),
        FIELD(memory_bytes));
}

void fields(Sample& value, auto visit) {
  for (const auto& column : counter_columns) visit(Field(column.name, value.*column.member));
  for (const auto& column : figure_columns) visit(Field(column.name, value.*column.member));
}

void fields(Counts& it, auto visit) { visit(FIELD(sample), FIELD(sizes)); }

void fields(ProcessEnd& it, auto visit) {
  visit(FIELD(kind), FIELD(cause), FIELD(last_output), FIELD(by_stop_signal), FIELD(scene),
        FIELD(has_sanitizer));
}

void fields(Site& it, auto visit) {
  visit(FIELD(growth_bytes), FIELD(live_bytes), FIELD(frames), FIELD(kind), FIELD(process),
        FIELD(growth_error));
}

void fields(CrashTally& it, auto visit) {
  visit(FIELD(count), FIELD(last_signal), FIELD(last_at_ms), FIELD(last_name));
}

void fields(WorkerExits& it, auto visit) {
  visit(FIELD(name), FIELD(count), FIELD(failures), FIELD(last_wait_status), FIELD(last_failure_ms));
}

void fields(Recycling& it, auto visit) {
  visit(FIELD(name), FIELD(lives), FIELD(leaking_lives), FIELD(growth_bytes), FIELD(growth_ms), FIELD(sites));
}

void fields(ProcessGroup& it, auto visit) { visit(FIELD(name), FIELD(runtime), FIELD(heap_unread_because)); }

void fields(LockCycle& it, auto visit) { visit(FIELD(process), FIELD(threads), FIELD(seen_at_ms)); }

void fields(Pile& it, auto visit) {
  visit(FIELD(type), FIELD(smallest_bytes), FIELD(largest_bytes), FIELD(blocks), FIELD(bytes));
}

void fields(ProgramState& it, auto visit) {
  visit(FIELD(processes), FIELD(processes_seen), FIELD(runtime), FIELD(uncounted_because), FIELD(notes),
        FIELD(load_starts), FIELD(load_failures), FIELD(load_fault), FIELD(load_output),
        FIELD(frees_unknown_because), FIELD(worker_crashes), FIELD(stalled_ms), FIELD(bytes_left_at_exit),
        FIELD(stop_fault), FIELD(heap_unread_because), FIELD(work_wall_ns), FIELD(work_cpu_ns),
        FIELD(could_not_pause), FIELD(own_port), FIELD(allocator), FIELD(memory_limit_bytes),
        FIELD(cgroup_bytes), FIELD(memory_kills), FIELD(last_memory_kill_ms), FIELD(has_exited_cleanly),
        FIELD(is_server), FIELD(piles), FIELD(piles_span_ms), FIELD(name), FIELD(first_name), FIELD(groups),
        FIELD(engine_client), FIELD(worker_exits), FIELD(recycling), FIELD(lock_cycle), FIELD(reach),
        FIELD(strangers_port), FIELD(proven_heap_growth), FIELD(loads_not_run), FIELD(idle_loads),
        FIELD(container_process), FIELD(earlier_age_ms), FIELD(places), FIELD(tuned_garbage_bytes));
}

void fields(PileUp& it, auto visit) { visit(FIELD(what), FIELD(gain)); }

void fields(ResourceState& it, auto visit) { visit(FIELD(limit), FIELD(used), FIELD(pile_up)); }

void fields(Holdings& it, auto visit) { visit(FIELD(resources), FIELD(shared_memory)); }

void fields(HeapProfile::Stack& it, auto visit) { visit(FIELD(bytes), FIELD(blocks), FIELD(frames)); }

void fields(HeapProfile& it, auto visit) { visit(FIELD(frames), FIELD(stacks)); }

void fields(SampledAmount& it, auto visit) { visit(FIELD(amount), FIELD(variance), FIELD(churn)); }

void fields(KnownLevel& it, auto visit) { visit(FIELD(age), FIELD(known), FIELD(other)); }

void fields(KnownCourse& it, auto visit) {
  visit(FIELD(part), FIELD(process), FIELD(levels), FIELD(sample_weight), FIELD(frames));
}

void fields(KnownGrowth& it, auto visit) { visit(FIELD(courses), FIELD(matched_entries)); }

void fields(WatchNews& it, auto visit) {
  visit(FIELD(program), FIELD(sites), FIELD(known), FIELD(end), FIELD(holdings), FIELD(profile));
}

void fields(FailureScene& it, auto visit) { visit(FIELD(signal), FIELD(call), FIELD(input), FIELD(stack)); }

void fields(GrowthFigures& it, auto visit) {
  visit(FIELD(what), FIELD(from), FIELD(to), FIELD(seconds), FIELD(calls), FIELD(swings), FIELD(is_remainder),
        FIELD(is_of_all_processes), FIELD(cause), FIELD(cause_bytes), FIELD(pile_up), FIELD(piles),
        FIELD(piles_span_ms), FIELD(further_resources), FIELD(limit), FIELD(cost_bytes_per_hour),
        FIELD(is_curved), FIELD(is_runtimes_limit));
}

void fields(Finding& it, auto visit) {
  visit(FIELD(kind), FIELD(message), FIELD(advice), FIELD(growth_bytes_per_call),
        FIELD(growth_bytes_per_hour), FIELD(slowdown_factor), FIELD(part), FIELD(resource),
        FIELD(growth_per_hour), FIELD(last_output), FIELD(scene), FIELD(before_restart), FIELD(sites),
        FIELD(measure), FIELD(value), FIELD(limit), FIELD(process), FIELD(runtime), FIELD(is_advisory),
        FIELD(is_hidden_by_noise), FIELD(growth));
}

void fields(Fingerprint& it, auto visit) { visit(FIELD(setting), FIELD(build)); }

void fields(Period& it, auto visit) { visit(FIELD(start), FIELD(latency_before)); }

void fields(ReloadMark& it, auto visit) { visit(FIELD(calls), FIELD(new_build)); }

void fields(ReloadCounts& it, auto visit) {
  visit(FIELD(done), FIELD(failed), FIELD(not_unloaded), FIELD(took_ns));
}

void fields(Reloads& it, auto visit) {
  visit(FIELD(counts), FIELD(failure), FIELD(failure_time_ns), FIELD(marks));
}

void fields(Totals& it, auto visit) {
  visit(FIELD(calls), FIELD(failed_calls), FIELD(skipped_calls), FIELD(running_ns), FIELD(minor_faults),
        FIELD(major_faults), FIELD(peak_resident_bytes), FIELD(latency), FIELD(reloads), FIELD(counted_calls),
        FIELD(allocations), FIELD(frees), FIELD(allocated_bytes), FIELD(sizes), FIELD(sized_bytes),
        FIELD(memory_kills));
}

void fields(CarriedFinding& it, auto visit) {
  visit(FIELD(finding), Field("age_ns", it.age), Field("quiet_ns", it.quiet));
}

void fields(EarlierProcesses& it, auto visit) {
  visit(FIELD(restarts), FIELD(totals), FIELD(findings), Field("longest_judged_ns", it.longest_judged),
        FIELD(growth_bound_bytes_per_hour), FIELD(open_doubt), FIELD(running_ns_in_doubt),
        FIELD(doubt_of_growth));
}

void fields(ProcessState& it, auto visit) {
  visit(FIELD(started), FIELD(latest), FIELD(latency), FIELD(counts), FIELD(marks), FIELD(first_failure),
        FIELD(after_purge), FIELD(sites), FIELD(known), FIELD(program), FIELD(wasm), FIELD(end),
        Field("crew", it.group), FIELD(retired), FIELD(fingerprint), FIELD(last_failure_ns), FIELD(standing),
        FIELD(period), FIELD(reloads), FIELD(past), Field("time_asked_for_ns", it.time_asked_for),
        FIELD(slowdown_test), FIELD(warm_slowdown_test), FIELD(young_crash), FIELD(young_crash_ns),
        FIELD(holdings), FIELD(profile));
}

void fields(Histogram& it, auto visit) { visit(FIELD(total_ticks), FIELD(buckets)); }

void fields(gate::CountMark& it, auto visit) {
  visit(FIELD(calls), FIELD(counted_calls), FIELD(allocations), FIELD(bytes), FIELD(live_blocks),
        FIELD(live_bytes));
}

void fields(gate::MemoryPoint& it, auto visit) {
  visit(Field("calls", it.age), FIELD(resident), FIELD(peak), FIELD(slack), FIELD(peak_live),
        FIELD(allocations), FIELD(clean_pages), FIELD(descriptors));
}

void fields(gate::Served& it, auto visit) { visit(FIELD(replies_per_second), FIELD(bytes_per_second)); }

void fields(gate::Profile& it, auto visit) {
  visit(FIELD(terms), FIELD(allocator), FIELD(code), Field("wasm_twin", it.twin_build), FIELD(counts),
        FIELD(memory), FIELD(median_seconds), FIELD(seconds_per_call), FIELD(peak), FIELD(has_exited),
        FIELD(served));
}

void fields(gate::Rerun& it, auto visit) {
  visit(FIELD(ratio), FIELD(low), FIELD(high), FIELD(of_mean), FIELD(processes), FIELD(is_confirmed),
        FIELD(old_seconds), FIELD(resident_excess));
}

void fields(gate::BusiestNight& it, auto visit) {
  visit(FIELD(allocations_per_second), FIELD(resident_bytes));
}

void fields(gate::Reference& it, auto visit) {
  visit(FIELD(run), FIELD(started_at), FIELD(is_anchor), FIELD(host), FIELD(profile), FIELD(nightly_wander),
        FIELD(busiest_night), FIELD(rerun), FIELD(not_rerun_because), FIELD(rerun_has_failed),
        FIELD(old_recounts), FIELD(new_recounts), FIELD(not_recounted_because), FIELD(commit));
}

void fields(gate::NightPoint& it, auto visit) {
  visit(FIELD(workload), FIELD(allocator), FIELD(terms), FIELD(has_figures), FIELD(allocations_per_call),
        FIELD(resident_bytes), FIELD(median_seconds), FIELD(time_ratio), FIELD(allocations_per_second),
        FIELD(bytes_per_call));
}

void fields(gate::Night& it, auto visit) {
  visit(FIELD(started_at), FIELD(verdict), FIELD(needs_acceptance), FIELD(cells));
}

void fields(gate::CellGate& it, auto visit) { visit(FIELD(workload), FIELD(allocator), FIELD(references)); }

void fields(CountSite& it, auto visit) {
  visit(FIELD(allocations_per_call), FIELD(bytes_per_call), FIELD(change_per_call), FIELD(frames),
        FIELD(bytes_change_per_call));
}

void fields(gate::Recount& it, auto visit) {
  visit(FIELD(spread), FIELD(live_blocks_spread), FIELD(live_bytes_spread), FIELD(live_sites), FIELD(sites));
}

void fields(gate::Gate& it, auto visit) {
  visit(FIELD(has_baseline), FIELD(cells), FIELD(recounts), FIELD(notes), FIELD(nights));
}

void fields(tune::Candidate& it, auto visit) {
  visit(Field("allocator", it.allocator.name), Field("base", it.allocator.base),
        Field("library", it.allocator.library), Field("env", it.allocator.env), FIELD(kind), FIELD(choices),
        FIELD(purge_every_seconds));
}

void fields(tune::ResidentAt& it, auto visit) { visit(FIELD(seconds), FIELD(bytes)); }

void fields(tune::Trial& it, auto visit) {
  visit(FIELD(candidate), FIELD(stage), FIELD(round), FIELD(length), FIELD(seconds), FIELD(failure),
        FIELD(was_deserted), FIELD(reached_limit), FIELD(course), FIELD(peak_resident_bytes),
        FIELD(wall_seconds), FIELD(cpu_seconds), FIELD(container_peak_bytes), FIELD(charged),
        FIELD(limit_bytes));
}

void fields(tune::Tuning& it, auto visit) {
  visit(FIELD(workload), Field("goal", it.aim.goal), Field("max_slowdown", it.aim.max_slowdown),
        Field("max_growth", it.aim.max_growth), FIELD(unit), FIELD(linked_allocator), FIELD(candidates),
        FIELD(trials), FIELD(notes), FIELD(is_screened), FIELD(is_interrupted), FIELD(purge_library));
}

void fields(explain::Pin& it, auto visit) {
  visit(FIELD(frames), FIELD(live_bytes), FIELD(pinned_bytes), FIELD(mean_age_seconds), FIELD(usual_bytes),
        FIELD(apart_bytes), FIELD(confirmed), FIELD(live_blocks), FIELD(is_undecided));
}

void fields(explain::Hole& it, auto visit) { visit(FIELD(frames), FIELD(bytes)); }

void fields(explain::Leak& it, auto visit) {
  visit(FIELD(frames), FIELD(growth_bytes), FIELD(live_bytes), FIELD(lost_bytes), FIELD(held_by),
        FIELD(source));
}

void fields(explain::HeapPicture& it, auto visit) {
  visit(FIELD(seconds), FIELD(bytes_of_square), FIELD(resident_bytes), FIELD(sites), FIELD(fullness));
}

void fields(explain::Explanation& it, auto visit) {
  visit(FIELD(workload), FIELD(allocator), FIELD(seconds), FIELD(live_blocks), FIELD(live_bytes),
        FIELD(census_bytes), FIELD(lost_bytes), FIELD(waste_bytes), FIELD(purgeable_bytes), FIELD(pins),
        FIELD(holes), FIELD(leaks), FIELD(lately_lost_bytes), FIELD(steady_heap_gain_bytes),
        FIELD(pictured_sites), FIELD(pictures), FIELD(notes), FIELD(is_interrupted), FIELD(failure));
}

#undef FIELD

inline constexpr std::array<std::string_view, 2> age_unit_names{"calls", "milliseconds"};
inline constexpr std::array<std::string_view, 2> gauge_names{"resident_size", "linear_memory"};
inline constexpr std::array<std::string_view, 14> grown_names{
    "live_bytes", "low_points", "live_blocks", "resident",     "linear",       "touched",        "waste",
    "outside",    "stacks",     "shared",      "copied_pages", "runtime_heap", "class_metadata", "resource"};
inline constexpr std::array<std::string_view, 9> cause_names{
    "none", "steps", "touching", "array", "swapping", "passing_processes", "uncounted", "peak", "copying"};

constexpr const auto& names_for(Grown) { return grown_names; }
constexpr const auto& names_for(GrowthCause) { return cause_names; }
constexpr const auto& names_for(AgeUnit) { return age_unit_names; }
constexpr const auto& names_for(MemoryGauge) { return gauge_names; }
constexpr const auto& names_for(SiteKind) { return site_kind_names; }
constexpr const auto& names_for(isolate::Proof) { return isolate::proof_names; }
constexpr const auto& names_for(isolate::Outcome) { return isolate::isolation_outcome_names; }
constexpr const auto& names_for(isolate::StepKind) { return isolate::step_kind_names; }
constexpr const auto& names_for(bisect::Answer) { return bisect::answer_names; }
constexpr const auto& names_for(bisect::Outcome) { return bisect::bisection_outcome_names; }
constexpr const auto& names_for(tune::Goal) { return tune::goal_names; }
constexpr const auto& names_for(tune::WorkUnit) { return tune::unit_names; }
constexpr const auto& names_for(tune::Stage) { return tune::stage_names; }
constexpr const auto& names_for(ReadyKind) { return ready_names; }
constexpr const auto& names_for(Selector) { return selector_names; }
constexpr const auto& names_for(Schedule) { return schedule_names; }
constexpr const auto& names_for(trace::Origin) { return trace::origin_names; }
constexpr const auto& names_for(trace::Ending) { return trace::ending_names; }
constexpr const auto& names_for(EndKind) { return end_names; }
constexpr const auto& names_for(Part) { return part_names; }
constexpr const auto& names_for(Reach) { return reach_names; }
constexpr const auto& names_for(FindingKind) { return finding_names; }

}  // namespace heapsoak::encoding
