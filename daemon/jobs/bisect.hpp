#pragma once

#include "jobs/job.hpp"
#include "record/bisection.hpp"

namespace heapsoak {

struct BisectOptions : JobOptions {
  Duration time = std::chrono::hours(1);  // for everything
  std::optional<std::string> good;
  std::optional<std::string> bad;
  std::optional<std::string> build;  // for a shell
  std::optional<std::string> history;
  std::string question;              // the same for each start of one bisection, and with no secret
  bool needs_one_allocator = false;  // since none was named
  std::size_t allocators_each = 1;
  // Completes a plan that has been read, with only that workload.
  std::function<Plan(const Plan&, const std::string&)> complete;
};

struct BisectOutcome {
  fs::path folder;
  bisect::Bisection bisection;
  std::optional<RunRecord> run;  // the bad end's soak, unless it has had none
};

// `read` has only been read, since its files are those of each commit in turn. Throws an Error if it cannot
// begin, or if an end cannot run.
BisectOutcome run_bisection(Plan read, const BisectOptions& options, const JobRequests& requests);

}  // namespace heapsoak
