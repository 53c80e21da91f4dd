#include "experiments/isolate/cell_isolator.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include "analysis/frames.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "experiments/explain/cell_explainer.hpp"
#include "experiments/isolate/search.hpp"
#include "experiments/isolate/selection.hpp"

namespace heapsoak::isolate {
namespace {

using namespace std::chrono_literals;

constexpr double share_for_sites = 0.1;
constexpr double share_that_is_short = 0.3;
// Of all that a proof has gained. A site's growth is that of its last part.
constexpr double least_share_of_site = 0.03;
constexpr double bytes_per_second_for_site = 2.0 * mib;
constexpr Duration longest_run_for_site = 15s;
constexpr Duration longest_proof = 60s;
constexpr Duration shortest_run_for_site = 2s;

std::optional<Amount> amount_of(const std::optional<paired::Estimate>& estimate) {
  return estimate ? std::optional(Amount{estimate->value, estimate->low, estimate->high}) : std::nullopt;
}

// What a load has sent may hold a secret that heapsoak does not know of.
void write_private_script(const fs::path& file, const std::string& text) {
  const Descriptor opened(::open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRWXU));
  if (!opened || !write_all(opened.get(), text)) fail_errno("cannot write {}", file.string());
}

class CellIsolator {
 public:
  CellIsolator(const CellOrder& order, Isolation& isolation)
      : order_(order),
        isolation_(isolation),
        runner_(order.launcher, order.prepared, order.requests, order.folder) {}

  void run() {
    try {
      bench_ = (order_.workload.has_calls() ? workbench_of_module : workbench_of_command)(order_, runner_,
                                                                                          isolation_);
      if (!bench_) isolation_.outcome = Outcome::undivided;
      if (bench_) search_each_gauge();
    } catch (const experiments::Interruption&) {
      isolation_.is_interrupted = true;
    }
    if (!bench_) return;
    conclude();
    for (std::size_t cause = 0; cause < isolation_.causes.size(); ++cause) name_site(cause);
  }

 private:
  // What expires within this time has done so in the soak too.
  Duration time_to_show_growth() const {
    return std::clamp<Duration>(order_.soaked.record.run.elapsed / 2, 3s, longest_proof);
  }

  // A resource comes first, since it could run out while memory is searched.
  void search_each_gauge() {
    const Followed& followed = bench_->followed();
    isolation_.resource = followed.resource;
    std::vector<Gauge> gauges;
    if (followed.resource != Part::none) gauges.push_back(Gauge::count);
    if (!followed.memory.empty()) gauges.push_back(Gauge::bytes);
    const Duration end = order_.end - from_seconds(share_for_sites * bench_->seconds_left());
    const double all_seconds = bench_->seconds_left();
    Steps left_out;
    for (const Gauge gauge : gauges) {
      log::info(fmt::format(
          "{}: searching {} for what makes {} grow", order_.workload.name,
          format_count(bench_->material().steps.size(), "step"),
          gauge == Gauge::bytes ? "its memory" : fmt::format("its {}", name_of(followed.resource))));
      bench_->end_at(gauge == gauges.back() ? end : end - (end - monotonic_now()) * 2 / 5);
      const auto proved = [&](const Suspect& suspect) { note_sampled_site(suspect, gauge); };
      const std::optional<double> rate = gauge == Gauge::bytes ? followed.bytes_rate : followed.count_rate;
      search(*bench_,
             {bench_->material(), gauge, left_out, to_seconds(time_to_show_growth()), proved,
              order_.workload.has_calls() ? std::nullopt : rate},
             found_.emplace_back());
      if (found_.back().outcome == Outcome::everywhere || found_.back().outcome == Outcome::by_itself) break;
      for (const Suspect& each : found_.back().suspects) left_out.push_back(each.step);
    }
    if (found_.back().outcome == Outcome::not_known &&
        bench_->seconds_left() < share_that_is_short * all_seconds)
      isolation_.notes.emplace_back("Time was short. A longer --duration may prove more.");
    bench_->stop();
  }

  void note_sampled_site(const Suspect& suspect, Gauge gauge) {
    log::info(fmt::format("{}: {} grows in a fresh process", order_.workload.name,
                          bench_->name_of_step(suspect.step)));
    const double gained = suspect.proof.value() * static_cast<double>(suspect.proof.repeats);
    for (const Site& site : bench_->stop().sites.value_or(std::vector<Site>())) {
      if (bench_->followed().is_made_by(site.kind, gauge) &&
          static_cast<double>(site.growth_bytes) > least_share_of_site * gained)
        sites_.try_emplace(suspect.step, site.frames);
    }
  }

  std::vector<std::string> names_of(const Steps& steps) const {
    std::vector<std::string> names;
    for (const std::size_t step : steps) names.push_back(bench_->name_of_step(step));
    return names;
  }

  void conclude() {
    if (found_.empty()) return;
    std::set<std::size_t> blamed;
    Steps cleared = found_.front().cleared;
    for (const Found& found : found_) {
      // A later search that has found nothing says only that the earlier causes explain its figure too.
      if (&found == &found_.front() || found.outcome == Outcome::isolated) isolation_.outcome = found.outcome;
      isolation_.experiments += found.experiments;
      if (found.cleared_share)
        isolation_.cleared_share = std::max(isolation_.cleared_share, found.cleared_share);
      if (found.explained_share)
        isolation_.notes.push_back(fmt::format(
            "The causes explain only about {:.0f}% of the soak's growth, so no step is cleared. The rest may need what a "
            "replay lacks: pipelining, a race, an older process, or the load's own pace.",
            100 * *found.explained_share));
      isolation_.bounded = joined(isolation_.bounded, names_of(found.bounded));
      std::erase_if(cleared, [&](std::size_t step) { return std::ranges::count(found.cleared, step) == 0; });
      for (const Suspect& suspect : found.suspects) add_cause(suspect, found, blamed);
    }
    std::erase_if(cleared, [&](std::size_t step) { return blamed.contains(step); });
    if (!isolation_.causes.empty()) isolation_.cleared = names_of(cleared);
    std::ranges::sort(isolation_.cleared);
    std::ranges::stable_partition(isolation_.causes,
                                  [](const Cause& each) { return each.proof != Proof::no_reproducer; });
    std::ranges::stable_partition(isolation_.causes, &Cause::is_confirmed);
    if (const Steps& astray = found_.back().astray; !astray.empty() && !isolation_.causes.empty()) {
      isolation_.notes.push_back(
          fmt::format("Not cleared, since the replay without the causes got other replies than the load: {}.",
                      join(names_of(astray), ", ")));
    }
    if (!bench_->last_failure().empty())
      isolation_.notes.push_back(fmt::format("In an experiment, the process {}.", bench_->last_failure()));
  }

  void add_cause(const Suspect& suspect, const Found& found, std::set<std::size_t>& blamed) {
    blamed.insert(suspect.step);
    Cause cause{.steps = {bench_->name_of_step(suspect.step)}};
    if (suspect.shrunk) {
      const Script& script = suspect.shrunk->script;
      for (const Move& move : script.scenes.front()) blamed.insert(bench_->material().items[move.item].step);
      cause = {.proof = found.outcome == Outcome::isolated && !suspect.times_soak ? Proof::holds
                                                                                  : Proof::rest_grows,
               .bytes_per_repeat = amount_of(suspect.proof.bytes),
               .count_per_repeat = amount_of(suspect.proof.count),
               .repeats = suspect.proof.repeats,
               .needs_new_values = suspect.shrunk->needs_new_values,
               .needs_early_leave = suspect.shrunk->needs_early_leave,
               .frames = sites_[suspect.step]};
      bench_->describe(script, cause);
      if (suspect.times_soak)
        isolation_.notes.push_back(fmt::format(
            "Replayed, {} grows {} times as much as the whole soak did, which the other causes explain. Under the load its "
            "ids may come round again, or what it keeps may expire.",
            bench_->name_of_step(suspect.step), format_number(*suspect.times_soak)));
    }
    // A route that leaks is two suspects if some of its clients leave early.
    const auto is_the_same = [&](const Cause& each) {
      return each.steps == cause.steps && each.proof == cause.proof;
    };
    if (std::ranges::any_of(isolation_.causes, is_the_same)) return;
    if (suspect.shrunk) write_reproducer(suspect.shrunk->script, cause);
    isolation_.causes.push_back(cause);
  }

  void write_reproducer(const Script& script, Cause& cause) {
    const std::string gain = cause.bytes_per_repeat
                                 ? format_bytes(cause.bytes_per_repeat->value)
                                 : fmt::format("{} of its {}", format_number(cause.count_per_repeat->value),
                                               name_of(isolation_.resource));
    const traffic::Reproducer reproducer = bench_->reproducer_of(
        script,
        printable(fmt::format("Each repeat makes {} keep about {} more.", order_.workload.name, gain)));
    std::string name;
    for (int number = 1; name.empty() || fs::exists(order_.folder / name); ++number)
      name = fmt::format("reproducer-{}.py", number);
    try {
      write_private_script(order_.folder / name, reproducer.text);
    } catch (const Error& error) {
      std::error_code ignored;
      fs::remove(order_.folder / name, ignored);
      return isolation_.notes.push_back(fmt::format("The reproducer is lost: {}.", error.what()));
    }
    cause.reproducer = name;
    for (const auto& each : reproducer.credentials) cause.credentials.push_back(each.first);
    written_[name] = {script, fs::absolute(order_.folder / name), reproducer.credentials};
  }

  // Sampled stacks name no line of a script, and a module has none.
  void name_site(std::size_t place) {
    Cause& cause = isolation_.causes[place];
    const Duration share = (order_.end - monotonic_now() - 1s) /
                           (std::ssize(isolation_.causes) - static_cast<std::int64_t>(place));
    // Its start and its end come on top.
    const Duration time = std::min({longest_run_for_site, 2 * time_to_show_growth(), share * 3 / 5});
    const bool is_named = !cause.frames.empty() && !is_all_machinery(cause.frames);
    if (is_named || !cause.bytes_per_repeat || cause.reproducer.empty() || isolation_.is_interrupted ||
        time < shortest_run_for_site)
      return;
    const double pace =
        std::clamp(bytes_per_second_for_site / std::max(1.0, cause.bytes_per_repeat->value), 5.0, 5000.0);
    const WorkloadPlan workload = bench_->workload_of(written_.at(cause.reproducer), pace);
    const auto prepared = std::make_shared<PreparedWorkload>(workload, order_.launcher.plan.seed);
    prepared->pack();
    const PreparedWorkloads only{{workload.name, prepared}};
    experiments::Runner runner(order_.launcher, only, order_.requests, order_.folder);
    // So that a runtime's profiler gets all the time. Without one, it is a census.
    CellResult growing = order_.soaked;
    const auto has_runtime =
        std::ranges::find_if(growing.findings, [](const Finding& each) { return !each.runtime.empty(); });
    growing.findings = {{.kind = FindingKind::off_heap_growth,
                         .runtime = has_runtime != growing.findings.end() ? has_runtime->runtime : "",
                         .part = Part::runtime_heap}};
    const explain::Explanation explanation =
        explain::explain_cell(runner, workload, order_.allocator, growing,
                              workload.has_calls() ? std::min<Duration>(time, 3s) : time);
    isolation_.is_interrupted = explanation.is_interrupted;
    // What a slow start has loaded can look like growth, and is more than the reproducer could have added.
    const double most = 1.5 * pace * cause.bytes_per_repeat->high * explanation.seconds;
    const auto leak = std::ranges::find_if(explanation.leaks, [&](const explain::Leak& each) {
      return each.growth_bytes > 0 &&
             (isolation_.step_kind == StepKind::load || static_cast<double>(each.live_bytes) < most);
    });
    if (leak == explanation.leaks.end() ||
        (leak != explanation.leaks.begin() && is_all_machinery(leak->frames)))
      return;
    cause.frames = leak->frames;
    cause.held_by = leak->held_by;
  }

  const CellOrder& order_;
  Isolation& isolation_;
  experiments::Runner runner_;
  std::unique_ptr<Workbench> bench_;
  std::list<Found> found_;                                 // for each gauge
  std::map<std::size_t, std::vector<std::string>> sites_;  // by step
  std::map<std::string, Written> written_;                 // by reproducer
};

}  // namespace

Isolation isolate_cell(const CellOrder& order) {
  const CellResult& soaked = order.soaked;
  Isolation isolation{.workload = order.workload.name,
                      .allocator = order.allocator.name,
                      .is_interrupted = soaked.record.run.state != RunState::completed};
  if (!is_worth_searching(soaked)) {
    isolation.outcome = soaked.verdict == Verdict::pass   ? Outcome::level
                        : soaked.verdict == Verdict::fail ? Outcome::fails_otherwise
                                                          : Outcome::undecided;
  } else if (!isolation.is_interrupted) {
    CellIsolator(order, isolation).run();
  }
  if (!slow_rises_of(soaked).empty() && isolation.outcome != Outcome::isolated)
    isolation.outcome = Outcome::undecided;
  return isolation;
}

}  // namespace heapsoak::isolate
