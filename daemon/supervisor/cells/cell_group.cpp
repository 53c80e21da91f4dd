#include "supervisor/cells/cell_group.hpp"

#include <fmt/core.h>

#include "supervisor/turns/cadence.hpp"

namespace heapsoak {
namespace {

using namespace std::chrono_literals;

constexpr Duration longest_catch_up = 1s;
constexpr Duration young_stretch = 5ms;
constexpr std::int64_t fewest_young_calls = 8;
// Until there are this many comparisons, young copies may take as long as the cell; then a fifth of that.
constexpr std::size_t ample_comparisons = 32;

// The file of the workload's code that was written last.
std::pair<fs::file_time_type, fs::path> last_written(const WorkloadPlan& workload) {
  std::vector<fs::path> files{handler_of(workload)->main_file()};
  if (workload.builds)
    std::ranges::transform(workload.builds->timed, std::back_inserter(files), &AllocatorPlan::library);
  std::pair<fs::file_time_type, fs::path> last{fs::file_time_type::min(), files.front()};
  for (const fs::path& file : files) {
    std::error_code missing;
    last = std::max(last, {fs::last_write_time(file, missing), file});
  }
  return last;
}

// The twin's counts at the highest call number that a cell has passed.
std::optional<Counts> counts_up_to(std::int64_t calls, CellProcess& twin,
                                   const std::optional<Counts>& so_far) {
  std::optional<Counts> best = so_far;
  for (const Counts& counts : twin.recent_counts()) {
    if (counts.sample.age <= calls && (!best || counts.sample.age >= best->sample.age))
      best = Counts{counts.sample};
  }
  // A cell that lags, or died, is between the ends of the twin's turns.
  const std::span<const Sample> samples = twin.record().samples.all();
  const auto after = std::ranges::upper_bound(samples, calls, {}, &Sample::age);
  if (after != samples.begin() && (!best || (after - 1)->age > best->sample.age)) best = Counts{*(after - 1)};
  return best;
}

}  // namespace

std::list<ProcessRecord> plan_processes(const Plan& plan) {
  std::list<ProcessRecord> processes;
  for (const WorkloadPlan& workload : plan.workloads) {
    if (workload.has_twin())
      processes.push_back(
          {.workload = workload.name, .allocator = twin_allocator(workload).name, .role = Role::twin});
    for (const AllocatorPlan& allocator : plan.allocators_of(workload)) {
      processes.push_back({.workload = workload.name, .allocator = allocator.name});
    }
  }
  return processes;
}

CellGroup::CellGroup(SoakContext& context, std::shared_ptr<const PreparedWorkload> prepared,
                     std::int64_t number)
    : context_(context),
      prepared_(std::move(prepared)),
      workload_(prepared_->workload()),
      align_limit_(context.loop),
      module_written_(last_written(workload_).first) {
  for (ProcessRecord& record : context.run.processes) {
    if (record.workload != workload_.name || record.state.group != number) continue;
    // A prepared workload outlives plans, and has the Wasm builds of the one that it came from.
    const auto planned = std::ranges::find(context.run.plan->workloads, workload_.name, &WorkloadPlan::name);
    const AllocatorPlan& allocator = allocator_of(record, *planned, *context.run.plan);
    members_.emplace_back(context, *prepared_, allocator, record, [this] { line_up_counts(); });
  }
}

void CellGroup::remove(const CellProcess& member) {
  young_calls_.erase(&member);
  members_.remove_if([&](const CellProcess& each) { return &each == &member; });
}

std::int64_t CellGroup::frontier() const {
  std::int64_t furthest = 0;
  for (const CellProcess& member : members_) furthest = std::max(furthest, member.reached_call());
  return furthest;
}

void CellGroup::line_up_counts() {
  if (!workload_.is_countable()) return;
  for (CellProcess& member : members_) {
    ProcessState& state = member.record().state;
    const std::int64_t before = state.counts ? state.counts->sample.age : -1;
    if (!member.recent_counts().empty()) {
      state.counts = member.recent_counts().back();
    } else if (twin() != nullptr && !member.is_twin()) {
      state.counts = counts_up_to(state.latest.age, *twin(), state.counts);
    }
    if (state.counts && state.counts->sample.age != before) context_.writer.mark_changed(member.record());
  }
}

// A young copy reads files that are not held anew, and a new build says nothing about the old one's ageing.
bool CellGroup::module_is_unchanged() {
  if (prepared_->holds_module()) return true;
  const auto [written, file] = last_written(workload_);
  if (written == module_written_) return true;
  context_.warn(
      fmt::format("{} changed during the run, so slowdown is judged only up to then.", file.string()));
  return false;
}

std::optional<std::int64_t> CellGroup::comparison_due(CellProcess& member, std::optional<Duration> life,
                                                      Duration age) {
  const Plan& plan = *context_.run.plan;
  const Duration running(member.record().state.latest.running_ns);
  if (!plan.checks.trend || member.is_twin() || !member.alive() || member.comparing() ||
      running < shortest_turn || !workload_.traits.ages_differ_because.empty()) {
    return std::nullopt;
  }
  if (member.record().state.fingerprint.build != prepared_->build()) return std::nullopt;
  if (std::exchange(build_of_young_calls_, prepared_->build()) != prepared_->build()) young_calls_.clear();
  const std::span<const YoungComparison> earlier = member.record().comparisons.all();
  const bool ample = earlier.size() >= ample_comparisons;
  const Duration since_last = context_.elapsed() - Duration(earlier.empty() ? 0 : earlier.back().time_ns);
  // A run by calls can be over before its first interval is.
  if ((ample || !plan.calls) && since_last < comparison_interval(plan, life, age)) return std::nullopt;
  if (member.comparing_time() > (ample ? running / 5 : running) || !module_is_unchanged())
    return std::nullopt;
  const auto fitting =
      static_cast<std::int64_t>(to_seconds(young_stretch) * member.calls_per_running_second());
  const std::int64_t calls =
      (std::max(fitting, fewest_young_calls) + workload_.threads - 1) / workload_.threads * workload_.threads;
  const std::int64_t fixed = young_calls_.try_emplace(&member, calls).first->second;
  // Until the cell is older than a young copy gets, there is nothing to compare.
  return member.calls() > 2 * fixed ? std::optional(fixed) : std::nullopt;
}

void CellGroup::test_slowdown(CellProcess& member, const Callback& done) {
  const bool can_test = member.alive() && young_calls_.contains(&member) && module_is_unchanged();
  // The verdict will have the times of its last turn, and so may suspect more.
  if (can_test) member.refresh();
  for (const CellRecord& cell : can_test ? cells_of(context_.run) : std::vector<CellRecord>()) {
    if (&cell.process != &member.record()) continue;
    if (const auto suspicion = suspect_slowdown(cell))
      return member.test_slowdown(young_calls_.at(&member), *suspicion, done);
  }
  context_.loop.post(done);
}

void CellGroup::align(const Callback& done) { align_from(members_.begin(), done); }

void CellGroup::align_from(std::list<CellProcess>::iterator next, const Callback& done) {
  if (next == members_.end() || workload_.counted_in_place()) return context_.loop.post(done);
  CellProcess& member = *next;
  const Callback go_on = [this, next, done] {
    align_limit_.cancel();
    align_from(std::next(next), done);
  };
  const auto in_reach = [&](std::int64_t call) {
    const double speed = member.calls_per_running_second();
    return speed == 0 || static_cast<double>(call - member.calls()) <= speed * to_seconds(longest_catch_up);
  };
  std::int64_t target = frontier();
  if (!in_reach(target) && twin() != nullptr && !member.is_twin()) {
    const std::span<const Sample> samples = twin()->record().samples.all();
    const auto nearest = std::ranges::lower_bound(samples, member.reached_call(), {}, &Sample::age);
    if (nearest != samples.end()) target = nearest->age;
  }
  if (!member.alive() || member.calls() >= target || !in_reach(target)) return go_on();
  align_limit_.after(longest_catch_up * 3 / 2, [&member] { member.halt_turn(); });
  member.take_turn({.until_call = target, .reload_stride = workload_.reload_calls.value_or(0)}, go_on);
}

}  // namespace heapsoak
