// Holds the answers of `tune` against a full grid of the same settings, and against a plain shell.
// Usage: bench_tuning cases [CASE...] | command SECONDS CMD... | healthy [RUNS]
// Time is left free, since a limit on it would make the best of a grid a matter of noise.
#include <csignal>
#include <thread>

#include "allocators/list.hpp"
#include "analysis/tune/answer.hpp"
#include "analysis/tune/offers.hpp"
#include "base/error.hpp"
#include "base/proc.hpp"
#include "base/text.hpp"
#include "config/allocator_settings.hpp"
#include "config/read_plan.hpp"
#include "experiments/tune/workload_tuner.hpp"
#include "export/tune/paste.hpp"
#include "jobs/tune.hpp"
#include "support/soak.hpp"

namespace heapsoak::tune {
namespace {

using namespace std::chrono_literals;

using test::Words;

const JobRequests no_requests;

// With its first workload, and without the variants of allocators that a case has for cures.
Plan plan_of(const std::string& config, std::optional<std::string> allocators = {}) {
  Plan plan = parse_config(config, "bench.yaml");
  plan.allocators.clear();
  plan.workloads.resize(1);
  return complete_plan(plan, {.allocators = std::move(allocators)}, describe_machine(), private_dir());
}

TuneOutcome tuned(const Plan& plan, const test::Sandbox& folder, double seconds, double max_slowdown) {
  TuneOptions options{.aim = {.max_slowdown = max_slowdown}, .time = from_seconds(seconds)};
  options.destination.out = folder / "out";
  return run_tuning(plan, options, no_requests);
}

std::vector<Candidate> grid_of(experiments::Runner& runner, const Plan& plan, double purge_every_seconds) {
  std::vector<Candidate> grid;
  for (const AllocatorPlan& allocator : plan.allocators) {
    const KnownAllocator& kind = *find_known_allocator(allocator.base);
    std::vector<Candidate> own{{allocator, allocator.base}};
    for (const Knob& knob : kind.knobs) {
      const std::vector<Candidate> without = own;
      for (const std::string_view value : knob.to_save_memory) {
        const Choice choice{std::string(knob.name), std::string(value)};
        if (value.empty() ||
            !is_in_force(choice.name, value, kind.syntax,
                         list_settings(runner, with_choice(own.front(), choice).allocator).text))
          continue;
        for (const Candidate& each : without) own.push_back(with_choice(each, choice));
      }
    }
    for (Candidate& each : own) {
      grid.push_back(each);
      each.purge_every_seconds = purge_every_seconds;
      grid.push_back(each);
    }
  }
  return grid;
}

bool is_near(double bytes, double best) { return bytes <= std::max(1.1 * best, best + 4 * mib); }

double resident_in_shell(const std::string& line, double seconds) {
  const test::Program program({"sh", "-c", "exec env " + line});
  double sum = 0;
  for (int step = 1; step <= 200; ++step) {
    std::this_thread::sleep_for(from_seconds(seconds / 200));
    if (step > 100)
      sum += static_cast<double>(
                 *proc_bytes(read_file(fmt::format("/proc/{}/status", program.pid()), mib), "VmRSS")) /
             100;
  }
  return sum;
}

bool pasted_lines_agree(const Answer& answer) {
  bool agree = true;
  const std::array proofs{answer.recommendation, answer.same_allocator};
  for (const std::optional<Proof>& proof : proofs) {
    const bool is_repeated =
        &proof != proofs.data() && proof && proof->own.candidate == answer.recommendation->own.candidate;
    if (!proof || is_repeated) continue;
    const std::string line =
        lines_to_paste(answer.tuning, proof->own.candidate, answer.workload).front().text;
    const double resident = resident_in_shell(line, proof->own.trial_seconds);
    fmt::print("  reported {}, and {} in a shell: {}\n", format_bytes(proof->own.resident_bytes.value),
               format_bytes(resident), line);
    agree = agree && std::abs(resident / proof->own.resident_bytes.value - 1) <= 0.2;
  }
  return agree;
}

// `tune` gets a fifth of what the grid would take at the pace of its first, middle and last candidates. The
// grid itself is run only if the answer is not near the floor, which is the live bytes and the harness.
bool meets_grid(const std::string& config, double seconds_of_command) {
  const Plan plan = plan_of(config);
  const WorkloadPlan& workload = plan.workloads.front();
  const test::Sandbox folder;
  PlanFacts facts;
  const PreparedWorkloads prepared = prepare_workloads(plan, facts);
  experiments::Runner runner({plan, private_dir(), choose_call_clock()}, prepared, no_requests,
                             folder.path());
  fs::create_directory(runner.log_folder());
  const Work work{.unit = workload.has_calls() ? WorkUnit::calls : WorkUnit::milliseconds,
                  .seconds_per_unit = 0.001};
  const auto trial_of = [&](const Candidate& candidate) {
    return runner.run(
        {workload, candidate, work, plan.calls.value_or(std::llround(1000 * seconds_of_command)), 10min});
  };

  std::vector<Candidate> grid = grid_of(runner, plan, 1);
  const double pace = (trial_of(grid.front()).seconds + trial_of(grid[grid.size() / 2]).seconds +
                       trial_of(grid.back()).seconds) /
                      3;
  const Duration start = monotonic_now();
  const TuneOutcome outcome = tuned(plan, folder, pace * static_cast<double>(grid.size()) / 5, 100);
  const double tuning_seconds = to_seconds(monotonic_now() - start);
  const TuneResult result = judge_tunings(outcome.run, outcome.tunings);
  const Answer& answer = result.answers.front();
  if (!answer.before) fail("{} was not tuned: {}", workload.name, name_of(answer.outcome));
  const Candidate& chosen =
      answer.tuning.candidates[answer.recommendation ? answer.recommendation->own.candidate : baseline];
  const double reached = later_resident_bytes(trial_of(chosen)).value();
  fmt::print("{}: {} in place of {}, by {}, in {} ({})\n", workload.name, format_bytes(reached),
             format_bytes(answer.before->resident_bytes.value), describe(chosen),
             format_seconds(tuning_seconds), name_of(answer.outcome));
  const bool agrees = workload.has_calls() || pasted_lines_agree(answer);
  const ResidentAccountParts& account = result.run.cells.front().measures.account;
  const auto floor = static_cast<double>(account.live.value_or(0) +
                                         (workload.has_calls() ? account.harness.value_or(0) : 0));
  if (workload.has_calls() && is_near(reached, floor)) {
    fmt::print("  met: the floor is {}\n", format_bytes(floor));
    return true;
  }
  std::fflush(stdout);
  for (const Candidate& each : answer.tuning.candidates) {
    if (each.purge_every_seconds) grid = grid_of(runner, plan, *each.purge_every_seconds);
    if (each.purge_every_seconds) break;
  }
  std::multimap<double, const Candidate*> ranked;
  double grid_seconds = 0;
  for (const Candidate& candidate : grid) {
    const Trial trial = trial_of(candidate);
    grid_seconds += trial.seconds;
    if (trial.failure.empty()) ranked.emplace(*later_resident_bytes(trial), &candidate);
  }
  // The least of so many single trials is partly luck, so it is measured again.
  const double best = later_resident_bytes(trial_of(*ranked.begin()->second)).value();
  fmt::print("  {}: the best of {} is {}, by {}, in {}\n", is_near(reached, best) ? "met" : "MISSED",
             grid.size(), format_bytes(best), describe(*ranked.begin()->second),
             format_seconds(grid_seconds));
  return agrees && is_near(reached, best);
}

bool healthy_workloads_change_nothing(int runs) {
  const Words healthy{"  - {name: parse, builtin: parser}\n", "  - {name: cache, builtin: cache}\n",
                      "  - {name: handover, builtin: handover}\n", test::scenario("heaps", "churn"),
                      test::scenario("heaps", "wander")};
  int unchanged = 0;
  for (int run = 0; run < runs; ++run) {
    std::optional<test::Program> load;
    if (run % 2 == 1) load.emplace(Words{"sh", "-c", "while :; do :; done"});
    const test::Sandbox folder;
    const TuneOutcome outcome = tuned(plan_of("workloads:\n" + healthy[run % healthy.size()], "glibc"),
                                      folder, 20, Aim{}.max_slowdown);
    const TuneResult result = judge_tunings(outcome.run, outcome.tunings);
    const Answer& answer = result.answers.front();
    fmt::print("{}{}: {} {}\n", answer.workload.name, load ? ", beside a load" : "", name_of(answer.outcome),
               answer.recommendation
                   ? describe(answer.tuning.candidates[answer.recommendation->own.candidate])
                   : "");
    unchanged += answer.outcome == Outcome::change_nothing ? 1 : 0;
  }
  fmt::print("{} of {} change nothing (target 19 in 20).\n", unchanged, runs);
  return 20 * unchanged >= 19 * runs;
}

bool run_benchmark(Words words) {
  const std::string mode = words.empty() ? "cases" : words.front();
  if (!words.empty()) words.erase(words.begin());
  if (mode == "healthy")
    return healthy_workloads_change_nothing(words.empty() ? 20 : std::stoi(words.front()));
  if (mode == "command") {
    return meets_grid(
        fmt::format("workloads: [{{name: {}, command: {}}}]", fs::path(words.at(1)).filename().string(),
                    test::Json(Words(words.begin() + 1, words.end())).dump()),
        std::stod(words.at(0)));
  }
  const fs::path cases = test::source_dir() / "config/cases";
  if (words.empty()) {
    for (const fs::directory_entry& entry : fs::directory_iterator(cases)) {
      if (!entry.path().stem().string().starts_with("healthy")) words.push_back(entry.path().stem());
    }
  }
  return std::ranges::count_if(words, [&](const std::string& name) {
           return !meets_grid(read_file(cases / (name + ".yaml"), mib), 0);
         }) <= 1;
}

}  // namespace
}  // namespace heapsoak::tune

int main(int count, char** arguments) try {
  std::signal(SIGPIPE, SIG_IGN);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  return heapsoak::tune::run_benchmark({arguments + 1, arguments + count}) ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
