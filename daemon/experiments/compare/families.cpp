#include "experiments/compare/families.hpp"

#include "base/error.hpp"
#include "base/log.hpp"
#include "experiments/compare/pilots.hpp"
#include "experiments/tune/workload_tuner.hpp"

namespace heapsoak::compare {
namespace {

using namespace std::chrono_literals;

// Of a family's time. The heats get what is left.
constexpr double share_of_twins = 0.08;
constexpr double share_of_pilots = 0.15;
constexpr Duration progress_interval = 10s;

// A disk that is full for a time loses nothing, since what is not written waits for the next try.
void store_progress(CompareContext& context) {
  context.run.elapsed = monotonic_now() - context.origin;
  try {
    context.writer.flush(context.run.processes.size());
    context.timing_writer.flush();
  } catch (const Error& error) {
    log::warn(fmt::format("The comparison could not be stored for now: {}", error.what()));
  }
}

class FamilyComparison {
 public:
  FamilyComparison(CompareContext& context, const Family& family) : context_(context), family_(family) {
    const Plan& plan = *context.run.plan;
    const auto add = [&](std::vector<Pilot>& pilots, const WorkloadPlan& workload,
                         const AllocatorPlan& allocator, ProcessRecord& record) {
      pilots.push_back({workload, record, context.runner.launch(workload, allocator, record.role),
                        OutputLog(context.runner.log_folder() /
                                  log_name(workload.name, allocator.name, record.role == Role::twin))});
    };
    const std::vector<CellRecord> cells = cells_of(context.run);
    for (ProcessRecord& record : context.run.processes) {
      const WorkloadPlan& workload = *std::ranges::find(plan.workloads, record.workload, &WorkloadPlan::name);
      if (!family.holds(workload)) continue;
      if (record.role == Role::twin) {
        add(twins_, workload, twin_allocator(workload), record);
        continue;
      }
      cells_.push_back(
          *std::ranges::find(cells, &record, [](const CellRecord& cell) { return &cell.process; }));
      add(pilots_, workload, cells_.back().allocator, record);
    }
  }

  std::size_t cell_count() const { return cells_.size(); }

  void run(const std::optional<Duration>& time) {
    const Duration start = monotonic_now();
    const auto share = [&](double part) {
      return Allowance{time ? std::optional(from_seconds(to_seconds(*time) * part)) : std::nullopt,
                       context_.run.plan->calls};
    };
    log::info(fmt::format("{}: counting allocations, and finding the steady state of {}", family_.name,
                          format_count(cells_.size(), "cell")));
    run_twins(context_, twins_, share(share_of_twins));
    for (const Pilot& twin : twins_) context_.writer.mark_changed(twin.record);
    std::vector<Entrant> entrants;
    for (std::size_t index = 0; index < cells_.size(); ++index) {
      const CellRecord& cell = cells_[index];
      Pilot& pilot = pilots_[index];
      const auto estimate =
          run_pilot(context_, cell, pilot, share(share_of_pilots / static_cast<double>(cells_.size())));
      if (estimate)
        entrants.push_back({pilot.launch, *estimate, pilot.log, context_.timings[cell.process.id].heats});
      if (cell.counting != nullptr) pilot.record.state.counts = cell.counting->state.counts;
      context_.writer.mark_changed(pilot.record);
      store_progress(context_);
    }
    Allowance rest = share(1);
    if (time) rest.time = std::max<Duration>(*time - (monotonic_now() - start), 1ms);
    run_heats(context_.runner, entrants, rest, context_.run.plan->seed, [this] { after_heat(); });
  }

 private:
  void after_heat() {
    store_progress(context_);
    if (++heats_ > 1 && monotonic_now() < next_progress_) return;
    next_progress_ = monotonic_now() + progress_interval;
    log::info(fmt::format("{}: timed {} fresh process{} of each cell, {} in", family_.name, heats_,
                          heats_ == 1 ? "" : "es", format_seconds(to_seconds(context_.run.elapsed))));
  }

  CompareContext& context_;
  const Family& family_;
  std::vector<Pilot> twins_;
  std::vector<Pilot> pilots_;
  std::vector<CellRecord> cells_;  // one for each pilot
  std::size_t heats_ = 0;
  Duration next_progress_{};
};

void run_families(CompareContext& context) {
  const Plan& plan = *context.run.plan;
  std::size_t cells_left = plan.cell_count();
  for (const Family& family : families_of(plan)) {
    FamilyComparison part(context, family);
    std::optional<Duration> time;
    if (plan.duration) {
      // One family that overruns must not leave the next with nothing.
      const Duration left = *plan.duration - (monotonic_now() - context.origin);
      const Duration for_each = std::max(left / static_cast<std::int64_t>(cells_left),
                                         *plan.duration / static_cast<std::int64_t>(2 * plan.cell_count()));
      time = for_each * part.cell_count();
    }
    part.run(time);
    cells_left -= part.cell_count();
  }
}

// Each cell's record has the state of its latest process, or of the first that failed.
bool time_commands(CompareContext& context) {
  const Plan& plan = *context.run.plan;
  std::int64_t commands_left =
      std::ssize(plan.workloads) - std::ranges::count_if(plan.workloads, &WorkloadPlan::has_calls);
  for (const WorkloadPlan& workload : plan.workloads) {
    if (workload.has_calls()) continue;
    const Duration usual = plan.duration.value() * plan.allocators.size() / plan.cell_count();
    const Duration time =
        std::max((*plan.duration - (monotonic_now() - context.origin)) / commands_left--, usual / 2);
    log::info(fmt::format("{}: timing it under {}", workload.name,
                          format_count(plan.allocators.size(), "allocator")));
    const auto keep_state = [&](const tune::Tuning& trials, const ProcessState& state) {
      for (ProcessRecord& record : context.run.processes) {
        if (record.workload != workload.name ||
            record.allocator != trials.candidates[trials.trials.back().candidate].allocator.name)
          continue;
        record.state = state;
        context.writer.mark_changed(record);
      }
      store_progress(context);
    };
    if (context.commands.emplace_back(tune::time_command(context.runner, workload, time, keep_state))
            .is_interrupted)
      return false;
  }
  return true;
}

}  // namespace

void compare_families(CompareContext& context) {
  RunRecord& run = context.run;
  try {
    run_families(context);
    run.state = time_commands(context) ? RunState::completed : RunState::interrupted;
  } catch (const experiments::Interruption&) {
    run.state = RunState::interrupted;
  }
  run.elapsed = monotonic_now() - context.origin;
  for (ProcessRecord& process : run.processes) {
    // A service manager sends its signal to every process at once.
    std::optional<ProcessEnd>& end = process.state.end;
    if (run.state == RunState::interrupted && process.state.started && (!end || end->by_stop_signal))
      end = {.kind = EndKind::stopped, .cause = "was stopped", .by_stop_signal = true};
    context.writer.mark_changed(process);
  }
  if (run.plan->duration && run.elapsed > *run.plan->duration * 5 / 4) {
    run.warnings.push_back(
        fmt::format("It took longer than {}, since an interval needs {} fresh processes of each cell.",
                    format_seconds(to_seconds(*run.plan->duration)), fewest_heats));
  }
}

}  // namespace heapsoak::compare
