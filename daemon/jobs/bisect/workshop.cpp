#include "jobs/bisect/workshop.hpp"

#include <fmt/format.h>
#include <cmath>
#include <utility>

#include "analysis/bisect/reading.hpp"
#include "analysis/judge.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "config/phases.hpp"
#include "experiments/explain/cell_explainer.hpp"
#include "experiments/gate/reruns.hpp"
#include "experiments/runner.hpp"
#include "jobs/bisect/shield.hpp"
#include "jobs/restarts.hpp"
#include "jobs/soak.hpp"

namespace heapsoak::bisect {
namespace {

using namespace std::chrono_literals;

// A cache may have made the earlier builds far quicker.
constexpr int builds_before_one_hangs = 10;
constexpr Duration least_patience_with_a_build = 10min;
// A profiler slows the program, and needs a few collections.
constexpr double soaks_for_an_explanation = 1.5;
constexpr Duration shortest_explanation = 6s;

std::vector<NamedPath> move_into(const git::OwnTree& tree, const git::Repository& users, Plan& plan,
                                 bool has_build) {
  std::vector<NamedPath> named = relocate(plan, users.root(), tree.root());
  // A build may install what it has made, or put it into an image.
  if (!has_build && std::ranges::none_of(named, &NamedPath::is_measured))
    fail("nothing that it runs is in {}, so every commit would run alike", users.root().string());
  return named;
}

}  // namespace

Soaked::Soaked(JobOutcome done) : outcome(std::move(done)), result(judge_run(outcome.run)) {}

const CellResult& Soaked::cell(const std::string& allocator) const {
  const auto own = std::ranges::find(result.cells, allocator,
                                     [](const CellResult& each) { return each.record.allocator.name; });
  return own != result.cells.end() ? *own : result.cells.front();
}

Workshop::Workshop(const git::Repository& users, const Plan& read, const BisectOptions& options,
                   const JobRequests& requests, fs::path folder, Bisection& bisection, Duration end)
    : users_(users),
      options_(options),
      requests_(requests),
      folder_(std::move(folder)),
      bisection_(bisection),
      end_(end),
      tree_(users),
      moved_(read),
      lender_(users, tree_, move_into(tree_, users, moved_, options.build.has_value()), bisection.good,
              bisection.bad) {
  if (options.build) read_only_ = with_read_only(users.root(), tree_, *options.build);
  move_environment(users.root(), tree_, users.files_of(bisection.bad));
}

void Workshop::check_time(Duration needed) const {
  if (requests_.count(Request::stop) > 0) throw experiments::Interruption{};
  if (time_left() <= needed) throw OutOfTime{};
}

std::string Workshop::tidied(std::string message) const {
  const std::string root = tree_.root() / "";
  for (std::size_t place = 0; (place = message.find(root, place)) != std::string::npos;)
    message.erase(place, root.size());
  return message;
}

Step Workshop::prepare(const std::string& commit, bool needs_clean_build) {
  const bool is_clean = options_.build && (needs_clean_build || prepared_.commit.empty());
  prepared_.was_built = false;
  if (commit == prepared_.commit && (prepared_.is_clean || !is_clean) && !prepared_.has_failed_to_build)
    return prepared_;
  check_time({});
  prepared_ = {.commit = commit, .subject = users_.subject_of(commit), .is_clean = is_clean};
  try {
    check_out_and_build(is_clean);
  } catch (const Error& error) {
    prepared_.trouble = error.what();
  }
  prepared_.trouble = tidied(prepared_.trouble);
  return prepared_;
}

void Workshop::check_out_and_build(bool is_clean) {
  lender_.take_back();
  tree_.check_out(prepared_.commit, is_clean);
  if (options_.build) {
    move_paths_in_build_files(users_.root(), tree_);
    lender_.remove_products();
    const fs::path folder = tree_.root() / relative_to(users_.root(), ".").value_or(".");
    make_folder(folder);
    const Duration start = monotonic_now();
    const Duration hang = longest_build_ > Duration{} ? std::max(builds_before_one_hangs * longest_build_,
                                                                 least_patience_with_a_build)
                                                      : Duration::max();
    ++bisection_.builds;
    prepared_.was_built = true;
    prepared_.trouble =
        builder_.run({with_root(*options_.build, users_.root(), tree_.root()), read_only_, folder,
                      folder_ / "logs" / fmt::format("build-{}.log", short_id(prepared_.commit)),
                      std::min(hang, time_left())},
                     requests_);
    check_time({});
    prepared_.has_failed_to_build = !prepared_.trouble.empty();
    if (prepared_.has_failed_to_build) return;
    longest_build_ = std::max(longest_build_, monotonic_now() - start);
  }
  for (const fs::path& file : lender_.lend()) {
    const auto place = std::ranges::lower_bound(bisection_.borrowed, file.string());
    if (place == bisection_.borrowed.end() || *place != file.string())
      bisection_.borrowed.insert(place, file);
  }
}

Plan Workshop::plan_for(const SoakOrder& order) const {
  Plan plan = options_.complete(moved_, order.workload);
  WorkloadPlan& workload = plan.workloads.front();
  workload.variant_of.clear();
  const auto is_unwanted = [&](const AllocatorPlan& each) {
    return std::ranges::count(order.allocators, each.name) == 0;
  };
  for (std::vector<AllocatorPlan>* list :
       {&plan.allocators, &workload.allocators, workload.builds ? &workload.builds->timed : nullptr}) {
    if (list == nullptr || list->empty()) continue;
    if (!std::ranges::all_of(*list, is_unwanted)) {
      std::erase_if(*list, is_unwanted);
    } else if (!order.allocators.empty() || (options_.needs_one_allocator && !workload.builds)) {
      list->resize(1);
    }
  }
  plan.calls = workload.has_calls() ? order.calls : std::nullopt;
  if (order.seeks_sites && plan.calls && workload.traits.is_reloadable && !workload.runs_flat_out()) {
    workload.rate = std::min(workload.rate.value_or(HUGE_VAL),
                             static_cast<double>(*plan.calls) / to_seconds(time_for_sites));
    workload.schedule = Schedule::free;
  }
  plan.duration = order.time * static_cast<std::int64_t>(plan.cell_count());
  plan.duration_is_default = true;
  plan.is_selection = true;
  plan.tries_commands = workload.has_calls();
  plan.checks = {.regression = order.baseline != nullptr};
  return plan;
}

JobOptions Workshop::options_for_step() {
  fs::path folder;
  for (int number = 1; folder.empty() || fs::exists(folder); ++number)
    folder = folder_ / "steps" / fmt::format("{}-{}", short_id(prepared_.commit), number);
  return {.destination = {.out = folder},
          .private_folder = options_.private_folder,
          .step_at = Commit{prepared_.commit}};
}

std::unique_ptr<Soaked> Workshop::soak(const SoakOrder& order) {
  if (!prepared_.trouble.empty()) fail("{}", prepared_.trouble);
  Plan plan = plan_for(order);
  if (warned_of_.insert(order.workload).second) warn_of_restarts(plan, "bisect");
  check_time(order.may_end_sooner ? Duration{} : *plan.duration);
  const bool is_cut = *plan.duration > time_left();
  plan.duration = std::min(*plan.duration, time_left());
  SoakOptions options{options_for_step()};
  if (order.baseline != nullptr) options.baseline.run = order.baseline->outcome.folder;
  options.reruns_for_time = order.compares_time;
  options.keeps_build = order.keeps_build || order.baseline != nullptr;
  std::unique_ptr<Soaked> soaked;
  try {
    soaked = std::make_unique<Soaked>(run_soak(plan, options, requests_));
  } catch (const Error&) {
    check_time({});
    throw;
  }
  check_time(is_cut ? Duration{} : Duration::min());
  if (!soaked->outcome.not_stored_because.empty()) fail("{}", soaked->outcome.not_stored_because);
  return soaked;
}

void Workshop::rerun(const CellResult& cell, Duration time, const Rerun& work) const {
  const CellRecord& record = cell.record;
  check_time(time);
  try {
    const Plan plan = plan_for({.workload = record.workload.name,
                                .allocators = {record.allocator.name},
                                .time = time,
                                .calls = record.process.state.latest.age,
                                .seeks_sites = true});
    PlanFacts facts;
    const PreparedWorkloads prepared = prepare_workloads(plan, facts);
    experiments::Runner runner({plan, options_.private_folder, record.run.clock}, prepared, requests_,
                               folder_);
    work(runner, plan.workloads.front(), plan.allocators_of(plan.workloads.front()).front());
  } catch (const Error& error) {
    log::warn(fmt::format("Its sites are not known: {}", tidied(error.what())));
  }
  check_time(Duration::min());
}

Reading Workshop::read_count_sites(const Fault& fault, const CellResult& cell) const {
  std::optional<std::vector<CountSite>> sites = count_sites_in(cell, fault);
  const std::span<const gate::Reference> references = gate::references_of(cell.record);
  if (!sites && !references.empty() && cell.state != CellState::failed) {
    rerun(cell, time_for_sites, [&](experiments::Runner& runner, const WorkloadPlan&, const AllocatorPlan&) {
      gate::RerunContext context{runner};
      sites = gate::find_count_sites(context, cell, &references.front(),
                                     Finding{.measure = fault.measure}.is_about_live_blocks()
                                         ? gate::SitesOf::live_blocks
                                         : gate::SitesOf::allocations);
    });
  }
  return sites && (sites->empty() || sites->front().change_per_call) ? reading_of(*sites, fault) : Reading{};
}

Reading Workshop::read(const Fault& fault, const CellResult& cell, const CellResult& good_end) const {
  if (fault.needs_profiler && fault.is_excess() && &cell != &good_end) return read_count_sites(fault, cell);
  Reading reading = read_fault(fault, cell, good_end);
  if (!fault.needs_profiler || !reading.total || reading.total->low <= 0) return reading;
  take_sites(explained(fault, cell), fault, cell.record.process.state.latest.age, reading);
  return reading;
}

explain::Explanation Workshop::explained(const Fault& fault, const CellResult& cell) const {
  const std::int64_t length = std::min(cell.record.process.state.latest.age, 2 * fault.full_length);
  const double seconds = fault.seconds_per_age * static_cast<double>(length);
  const Duration time = std::max(shortest_explanation, from_seconds(soaks_for_an_explanation * seconds));
  explain::Explanation explanation;
  rerun(cell, time,
        [&](experiments::Runner& runner, const WorkloadPlan& workload, const AllocatorPlan& allocator) {
          explanation = explain::explain_cell(runner, workload, allocator, cell, time);
        });
  return explanation;
}

}  // namespace heapsoak::bisect
