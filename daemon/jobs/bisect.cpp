#include "jobs/bisect.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/secrets.hpp"
#include "base/timestamp.hpp"
#include "config/read_plan.hpp"
#include "experiments/runner.hpp"
#include "jobs/bisect/commit_bench.hpp"
#include "jobs/bisect/ends.hpp"
#include "store/bisection_store.hpp"
#include "store/run_reader.hpp"

namespace heapsoak {
namespace {

using bisect::Bisection;

void choose_ends(const git::Repository& users, const BisectOptions& options, const bisect::FailedNight& night,
                 Bisection& bisection) {
  if (!options.good && !night.baseline) {
    fail(
        "{}",
        options.history
            ? "--history: no baseline there has recorded its commit; give --good REV"
            : "bisect needs --good REV: a commit that lacks the fault. With --history DIR it is the baseline's");
  }
  bisection.bad = users.resolve(options.bad.value_or("HEAD"), "--bad");
  const std::string good =
      options.good ? users.resolve(*options.good, "--good") : users.resolve(night.baseline->id, "--history");
  bisection.good = users.fork_point(good, bisection.bad);
  if (good == bisection.bad) fail("the good end and the bad end are the same commit, {}", short_id(good));
  if (bisection.good == bisection.bad)
    fail("the bad end, {}, is an ancestor of the good end, {}; are they swapped?", short_id(bisection.bad),
         short_id(good));
  if (bisection.good != good)
    bisection.notes.push_back(
        fmt::format("{} is on another branch, so the good end is where that has forked.", short_id(good)));
  if (!options.good && night.baseline->is_dirty)
    bisection.notes.emplace_back("The baseline ran with changes that its commit lacks.");
  if (!options.bad && !users.modified_files().empty())
    bisection.notes.emplace_back("Changes to the code that are not committed are left out.");
}

Bisection bisection_to_resume(const fs::path& folder, const git::Repository& users,
                              const BisectOptions& options) {
  std::optional<Bisection> stored = holds_run(folder) ? bisect::read_bisection(folder) : std::nullopt;
  if (!stored) fail("--resume: {} holds no bisection", folder.string());
  const bool has_other_good =
      options.good && users.fork_point(users.resolve(*options.good, "--good"), stored->bad) != stored->good;
  if (has_other_good || (options.bad && users.resolve(*options.bad, "--bad") != stored->bad))
    fail("--resume: the bisection in {} is of {}..{}", folder.string(), short_id(stored->good),
         short_id(stored->bad));
  if (stored->question != options.question)
    fail("--resume: the bisection in {} is of another config or command", folder.string());
  if (stored->build != mask_secrets(options.build.value_or("")))
    fail("--resume: the bisection in {} has {}", folder.string(),
         stored->build.empty() ? "no --build" : "the --build " + stored->build);
  if (!stored->fault) stored->steps.clear();
  stored->outcome = bisect::Outcome::interrupted;
  stored->because.clear();
  stored->is_unfinished = false;
  return *stored;
}

void keep_failed_workloads(const bisect::FailedNight& night, Plan& read) {
  if (night.faults.empty()) return;
  std::erase_if(read.workloads,
                [&](const WorkloadPlan& each) { return night.allocators_of(each.name).empty(); });
}

}  // namespace

BisectOutcome run_bisection(Plan read, const BisectOptions& options, const JobRequests& requests) {
  const Duration start = monotonic_now();
  const git::Repository users = git::Repository::find(read.config_file);
  const Destination destination(options.destination, false);
  const bisect::FailedNight night = options.history
                                        ? bisect::FailedNight::of(*options.history, names_of(read.workloads))
                                        : bisect::FailedNight{};
  Bisection bisection{.question = options.question};
  leave_out_watched(read, bisection.notes);
  keep_failed_workloads(night, read);
  if (options.destination.resumes) {
    bisection = bisection_to_resume(destination.resumed(), users, options);
  } else {
    choose_ends(users, options, night, bisection);
  }
  bisection.build = mask_secrets(options.build.value_or(""));
  const bisect::Lineage lineage(bisection.good, users.commits_between(bisection.good, bisection.bad));
  bisection.commits = static_cast<std::int64_t>(lineage.bad() - lineage.good());
  bisection.candidates = lineage.ids_after_good();

  const RunFolder folder = destination.open(format_timestamp(std::time(nullptr)));
  log::info(fmt::format("Bisecting the {} of {}..{}, into {}", format_count(bisection.commits, "commit"),
                        short_id(bisection.good), short_id(bisection.bad), folder.path().string()));
  const auto note_time = [&, earlier = bisection.seconds] {
    bisection.seconds = earlier + to_seconds(monotonic_now() - start);
  };
  const auto save = [&] {
    note_time();
    if (holds_run(folder.path())) bisect::write_bisection(folder.path(), bisection);
  };
  try {
    bisect::Workshop workshop(users, read, options, requests, folder.path(), bisection, start + options.time);
    if (!bisection.fault) {
      bisect::learn_fault(workshop, read, options, night, bisection, [&](const bisect::Soaked& soaked) {
        note_time();
        bisect::adopt_run(soaked.outcome.folder, folder.path(), bisection);
      });
    }
    if (bisection.fault) {
      bisect::CommitBench bench(workshop, users, folder.path(), bisection, save);
      bisect::find_culprits(lineage, bisection, bench);
    }
  } catch (const experiments::Interruption&) {
    bisection.is_unfinished = true;
  } catch (const bisect::OutOfTime&) {
    bisection.is_unfinished = true;
    if (bisection.culprits.empty()) bisection.outcome = bisect::Outcome::out_of_time;
  }
  save();
  return {folder.path(), bisection,
          holds_run(folder.path()) ? std::optional(read_run(folder.path())) : std::nullopt};
}

}  // namespace heapsoak
