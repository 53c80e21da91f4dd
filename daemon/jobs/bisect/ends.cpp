#include "jobs/bisect/ends.hpp"

#include <fmt/format.h>
#include <utility>

#include "analysis/bisect/reading.hpp"
#include "analysis/bisect/step_length.hpp"
#include "analysis/bisect/strands.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "runtimes/list.hpp"

namespace heapsoak::bisect {
namespace {

using namespace std::chrono_literals;

// In less, a new cache that is filling would often be taken for the fault.
constexpr Duration usual_first_look = 30s;
constexpr Duration shortest_first_look = 3s;
constexpr Duration longest_look_without_config = 1min;
constexpr int factor_of_next_look = 3;
// The time for everything must hold so many of the first, and of the last; the steps are still to come.
constexpr int first_looks_in_all = 20;
constexpr int last_looks_in_all = 10;
constexpr double most_rise_at_sites = 1.5;

struct End {
  Step step;
  std::map<std::string, std::unique_ptr<Soaked>> soaks;  // by workload
};

struct Suspicion {
  Fault fault;
  const Soaked* soaked = nullptr;
  std::string runtime;
  Reading reading;
};

class EndsStudy {
 public:
  EndsStudy(Workshop& workshop, const Plan& read, const BisectOptions& options, const FailedNight& night,
            Bisection& bisection, const std::function<void(const Soaked&)>& adopt)
      : workshop_(workshop),
        read_(read),
        options_(options),
        night_(night),
        bisection_(bisection),
        adopt_(adopt) {}

  void run() {
    const auto cells = static_cast<std::int64_t>(read_.workloads.size() *
                                                 std::max<std::size_t>(1, options_.allocators_each));
    const Duration affordable = workshop_.time_left() / last_looks_in_all / cells;
    const Duration asked = read_.duration.value_or(read_.calls ? affordable : longest_look_without_config);
    look_ = std::min({asked, usual_first_look,
                      std::max(shortest_first_look, workshop_.time_left() / first_looks_in_all / cells)});
    for (;;) {
      is_in_doubt_ = false;
      soak(bad_, bisection_.bad);
      if (has_cell(bad_, has_outrun_its_sites) && !std::exchange(seeks_sites_, true))
        soak(bad_, bisection_.bad);
      const Duration longest = std::max(look_, is_unsettled(bad_) ? affordable : std::min(asked, affordable));
      is_last_ = look_ >= longest || (!is_unsettled(bad_) && has_done_all_its_work(bad_));
      if (finds_own_fault() || finds_regression()) return;
      if (is_last_ && (!is_in_doubt_ || look_ >= affordable)) return conclude();
      look_ = std::min(factor_of_next_look * look_, is_in_doubt_ ? std::max(look_, affordable) : longest);
      if (calls_ && has_done_all_its_work(bad_)) calls_ = *calls_ * factor_of_next_look;
    }
  }

 private:
  static bool has_cell(const End& end, const std::function<bool(const CellResult&)>& test) {
    return std::ranges::any_of(
        end.soaks, [&](const auto& each) { return std::ranges::any_of(each.second->result.cells, test); });
  }
  static bool has_outrun_its_sites(const CellResult& cell) {
    return cell.record.workload.has_calls() && cell.record.run.elapsed < 2 * time_for_sites &&
           std::ranges::any_of(cell.findings,
                               [](const Finding& each) { return each.sites && !each.allowed; });
  }
  static bool is_unsettled(const End& end) {
    return has_cell(end, [](const CellResult& cell) {
      return cell.verdict == Verdict::inconclusive &&
             std::ranges::any_of(cell.doubts, [](const Doubt& each) { return each.more_seconds > 0; });
    });
  }
  bool has_done_all_its_work(const End& end) const {
    return !has_cell(end, [&](const CellResult& cell) {
      const ProcessState& state = cell.record.process.state;
      return !(cell.record.workload.has_calls() ? calls_ && state.latest.age >= *calls_
                                                : has_exited_by_itself(state)) &&
             cell.state != CellState::failed;
    });
  }

  void soak(End& end, const std::string& commit, const End* baseline = nullptr, bool is_clean = false) {
    const bool is_bad = commit == bisection_.bad;
    log::info(fmt::format("Soaking the {} end, {}, for up to {} a cell{}", is_bad ? "bad" : "good",
                          short_id(commit), format_seconds(to_seconds(look_)),
                          baseline != nullptr ? ", against the good one" : ""));
    const Duration start = monotonic_now();
    const double earlier = end.step.seconds;
    end.step = workshop_.prepare(commit, is_clean || bisection_.needs_clean_builds);
    end.soaks.clear();
    for (const WorkloadPlan& workload : read_.workloads) {
      if (!is_bad && !bad_.soaks.contains(workload.name)) continue;
      const Soaked* against = baseline != nullptr && baseline->soaks.contains(workload.name)
                                  ? baseline->soaks.at(workload.name).get()
                                  : nullptr;
      try {
        end.soaks.emplace(workload.name, workshop_.soak({.workload = workload.name,
                                                         .allocators = night_.allocators_of(workload.name),
                                                         .time = look_,
                                                         .calls = calls_,
                                                         .baseline = against,
                                                         .compares_time = true,
                                                         .keeps_build = !is_bad,
                                                         .seeks_sites = seeks_sites_}));
      } catch (const Error& error) {
        end.step.trouble = workshop_.tidied(error.what());
        const std::string note = fmt::format("{} is left out, since it cannot run at {}: {}", workload.name,
                                             short_id(commit), end.step.trouble);
        if (read_.workloads.size() > 1 && std::ranges::count(bisection_.notes, note) == 0)
          bisection_.notes.push_back(note);
      }
    }
    end.step.seconds = earlier + to_seconds(monotonic_now() - start);
    if (end.soaks.empty())
      fail("the {} end, {}, cannot be tested: {}{}", is_bad ? "bad" : "good", short_id(commit),
           end.step.trouble, options_.build ? "" : "\nIf it must be built first, give --build 'CMD'.");
    end.step.trouble.clear();
    if (is_bad) adopt_(*end.soaks.begin()->second);
  }

  // The failed night's come first, and until the last look no other will do.
  std::vector<Suspicion> suspicions(bool of_regressions) const {
    std::vector<Suspicion> all;
    for (const WorkloadPlan& workload : read_.workloads) {
      if (!bad_.soaks.contains(workload.name)) continue;
      const Soaked& soaked = *bad_.soaks.at(workload.name);
      for (const CellResult& cell : soaked.result.cells) {
        for (const Finding& finding : cell.findings) {
          const std::optional<Fault> fault = fault_behind(finding, cell);
          if (!fault || (fault->kind == FindingKind::regression) != of_regressions ||
              !(is_last_ || night_.allows(*fault)))
            continue;
          const auto is_it = [&](const Suspicion& each) {
            return each.soaked == &soaked && is_finding_of(each.fault, finding) &&
                   each.fault.process == fault->process;
          };
          if (std::ranges::none_of(all, is_it)) all.push_back({*fault, &soaked, finding.runtime});
        }
      }
    }
    std::ranges::stable_sort(all, {}, [&](const Suspicion& each) {
      return std::pair(!night_.allows(each.fault), each.fault.kind);
    });
    return all;
  }

  // While the bad end is in the tree.
  void read_growth(Suspicion& suspicion) {
    Fault& fault = suspicion.fault;
    const CellResult& cell = suspicion.soaked->cell(fault.allocator);
    suspicion.reading = read_fault(fault, cell, cell);
    const bool has_lines =
        fault.part == Part::live || fault.part == Part::runtime_heap || fault.part == Part::class_metadata;
    // A script's blocks have its interpreter's stacks, which are alike for all of its lines.
    const runtimes::KnownRuntime* runtime = runtimes::find_runtime(suspicion.runtime);
    const bool is_interpreted = runtime != nullptr && runtime->make_profile != nullptr && runtime->uses_libc;
    const WorkloadPlan& workload = cell.record.workload;
    if (!has_lines || !suspicion.reading.total || (!is_interpreted && has_telling_sites(suspicion.reading)) ||
        !workload.wants_sites || workload.has_own_builds() || workload.makes_laps())
      return;
    log::info("Its soak names no line of yours, so it is explained too");
    const explain::Explanation explanation = workshop_.explained(fault, cell);
    fault.is_in_script = is_in_script(explanation);
    Reading explained = suspicion.reading;
    take_sites(explanation, fault, fault.full_length, explained);
    fault.needs_profiler = has_telling_sites(explained);
    if (fault.needs_profiler) suspicion.reading = explained;
  }

  // A function with a new name looks like a new site, so sites count only if they add up to the rise.
  static void read_excess(Suspicion& suspicion, const CellResult& bad, const CellResult& good) {
    suspicion.reading = read_fault(suspicion.fault, bad, good);
    const std::optional<std::vector<CountSite>> sites = count_sites_in(bad, suspicion.fault);
    if (!sites || !suspicion.reading.total) return;
    const Reading at_sites = reading_of(*sites, suspicion.fault);
    suspicion.fault.needs_profiler =
        has_telling_sites(at_sites) &&
        at_sites.total->value < most_rise_at_sites * suspicion.reading.total->value;
    if (suspicion.fault.needs_profiler) suspicion.reading = at_sites;
  }

  bool finds_own_fault() {
    std::vector<Suspicion> all = suspicions(false);
    for (Suspicion& each : all) {
      if (each.fault.is_growth()) read_growth(each);
    }
    has_own_fault_ = !all.empty();
    is_good_end_fresh_ = has_own_fault_ || may_look_for_regressions();
    if (!is_good_end_fresh_) return false;
    soak(good_, bisection_.good);
    if (finds_new(all)) return true;
    // The bad end's build may have left its fault behind.
    if (all.empty() || is_in_doubt_ || !options_.build || std::exchange(has_tried_clean_, true)) return false;
    soak(good_, bisection_.good, nullptr, true);
    bisection_.needs_clean_builds = finds_new(all);
    if (bisection_.needs_clean_builds)
      bisection_.notes.emplace_back(
          "An incremental build kept the fault, so each commit was built from scratch.");
    return bisection_.needs_clean_builds;
  }

  // A leak that is still too small to judge would pass for one, and lose its site.
  bool may_look_for_regressions() const {
    return is_last_ || (!is_unsettled(bad_) && night_.may_be_regression());
  }

  bool finds_regression() {
    if (!is_good_end_fresh_ || !may_look_for_regressions()) return false;
    soak(bad_, bisection_.bad, &good_);
    std::vector<Suspicion> all = suspicions(true);
    return finds_new(all);
  }

  bool finds_new(std::vector<Suspicion>& all) {
    return std::ranges::any_of(all, [&](Suspicion& each) { return is_new(each); });
  }

  bool is_new(Suspicion& suspicion) {
    Fault& fault = suspicion.fault;
    if (!good_.soaks.contains(fault.workload)) return false;
    const Soaked& before = *good_.soaks.at(fault.workload);
    const CellResult& good = before.cell(fault.allocator);
    const CellResult& bad = suspicion.soaked->cell(fault.allocator);
    const auto is_it = [&](const Finding& each) { return is_finding_of(fault, each); };
    if (!fault.is_growth() && std::ranges::any_of(good.findings, is_it)) return false;
    if (!fault.is_growth()) read_excess(suspicion, bad, good);
    const std::int64_t length = good.record.process.state.latest.age;
    if (std::string trouble = trouble_in(
            good, fault, fault.has_calls && good.state != CellState::failed ? length : fault.full_length);
        !trouble.empty()) {
      good_.step.trouble = workshop_.tidied(std::move(trouble));
      return false;
    }
    const Reading at_good = workshop_.read(fault, good, good);
    NewStrands found = strands_between(at_good, suspicion.reading);
    is_in_doubt_ = is_in_doubt_ || found.is_in_doubt;
    if (found.strands.empty() || (found.is_in_doubt && !is_last_)) return false;
    std::ranges::stable_partition(found.strands, [&](const Strand& each) { return night_.names(each); });
    fault.step_length = step_length_for(fault, good, bad);
    if (!fault.has_calls && bad.state != CellState::failed && !fault.ends_by_itself)
      fault.start_seconds = std::max(0.0, to_seconds(look_) - static_cast<double>(fault.full_length) / 1000);
    fault.allocations_per_second =
        std::min(late_allocations_per_second(good), late_allocations_per_second(bad));
    note_other_faults(fault, good, bad);
    bisection_.fault = fault;
    bisection_.strands = found.strands;
    good_.step.trouble.clear();
    add_step(bad_, *suspicion.soaked, suspicion.reading, Answer::bad);
    add_step(good_, before, at_good, Answer::good);
    adopt_(*suspicion.soaked);
    return true;
  }

  void note_other_faults(const Fault& followed, const CellResult& good, const CellResult& bad) {
    std::vector<std::string> kinds;
    for (const Finding& each : bad.findings) {
      if (!each.allowed && each.kind != followed.kind && !good.has(each.kind))
        kinds.push_back(fmt::format("`{}`", name_of(each.kind)));
    }
    if (!kinds.empty())
      bisection_.notes.push_back(
          fmt::format("The bad end also has {}. To follow that instead, give the workload `allow: [{}]`.",
                      join(kinds, " and "), name_of(followed.kind)));
  }

  void add_step(const End& end, const Soaked& soaked, const Reading& reading, Answer answer) {
    Step& step = bisection_.steps.emplace_back(end.step);
    step.position = step.commit == bisection_.bad ? bisection_.commits : 0;
    step.run = fs::path("steps") / soaked.outcome.folder.filename();
    step.length = soaked.cell(bisection_.fault.value_or(Fault{}).allocator).record.process.state.latest.age;
    step.reading = reading;
    step.answer = answer;
    if (!bisection_.strands.empty()) step.level = level_at(reading, bisection_.strands.front().keys);
  }

  void conclude() {
    const auto is_open = [](const CellResult& cell) {
      return cell.verdict != Verdict::pass && cell.verdict != Verdict::skipped;
    };
    const std::string time = format_seconds(to_seconds(look_));
    if (!good_.step.trouble.empty() && has_own_fault_) {
      bisection_.outcome = Outcome::not_good;
      bisection_.because = "it cannot be tested: " + good_.step.trouble;
    } else if (is_in_doubt_ || (!has_own_fault_ && has_cell(bad_, is_open))) {
      bisection_.outcome = Outcome::undecided;
      bisection_.because = fmt::format(
          "soaks of {} have not shown whether the bad end has a fault that the good one lacks", time);
    } else {
      bisection_.outcome = has_own_fault_ ? Outcome::not_good : Outcome::not_bad;
      bisection_.because =
          has_own_fault_
              ? "it has what the bad end has"
              : fmt::format("it passes a soak of up to {}, and is no worse than the good end", time);
    }
    if (bisection_.outcome == Outcome::not_bad && night_.commit && night_.commit->id != bisection_.bad)
      bisection_.notes.push_back(
          fmt::format("The night that failed ran another commit. To look at that, give --bad {}.",
                      short_id(night_.commit->id)));
    const bool is_known = bisection_.outcome != Outcome::undecided;
    const Answer answer = !is_known ? Answer::unknown : has_own_fault_ ? Answer::bad : Answer::good;
    add_step(bad_, *bad_.soaks.begin()->second, {}, answer);
    add_step(good_, *good_.soaks.begin()->second, {},
             good_.step.trouble.empty() ? answer : Answer::untestable);
    if (is_known) bisection_.candidates.clear();
  }

  Workshop& workshop_;
  const Plan& read_;
  const BisectOptions& options_;
  const FailedNight& night_;
  Bisection& bisection_;
  const std::function<void(const Soaked&)>& adopt_;
  Duration look_{};  // for each cell
  std::optional<std::int64_t> calls_ = read_.calls;
  End bad_;
  End good_;
  bool is_last_ = false;
  bool is_in_doubt_ = false;
  bool has_own_fault_ = false;  // the bad end, without a baseline
  bool is_good_end_fresh_ = false;
  bool has_tried_clean_ = false;
  bool seeks_sites_ = false;
};

}  // namespace

void learn_fault(Workshop& workshop, const Plan& read, const BisectOptions& options, const FailedNight& night,
                 Bisection& bisection, const std::function<void(const Soaked&)>& adopt) {
  EndsStudy(workshop, read, options, night, bisection, adopt).run();
}

}  // namespace heapsoak::bisect
