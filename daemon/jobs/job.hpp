#pragma once

#include "base/machine.hpp"
#include "jobs/destination.hpp"
#include "store/run_writer.hpp"
#include "supervisor/prepare/prepared_workload.hpp"
#include "supervisor/process/event_loop.hpp"

namespace heapsoak {

// A job is a function from a checked plan and options to a record. It installs no handler for a stop signal,
// listens nowhere and prints nothing but its log, so one can run another. Its caller must ignore SIGPIPE.
struct JobOptions {
  DestinationRequest destination;
  std::vector<std::string> warnings;  // for the report
  fs::path private_folder = private_dir();
  JobKind job = JobKind::soak;    // of which the soak is a part
  std::optional<Commit> step_at;  // of a bisection, which has a tree and a log of its own
};

struct JobOutcome {
  RunRecord run;  // as read back from run.db, so that `report` will say the same
  fs::path folder;
  std::string not_stored_because;  // if this is set, `run` is the record from memory
};

// The steps that every job takes around its own work, in their order.
class Job {
 public:
  // Begins the record. Throws if the destination could not be used, and creates nothing.
  Job(const Plan& plan, const JobOptions& options, const JobRequests& asked, LaunchStyle style);

  // Reads and tries all that the plan names, and then opens the run's folder. Throws if something cannot run.
  void prepare(std::size_t processes_at_once);
  // `doing` is for the log, as "Soaking".
  RunWriter& begin_storing(std::string_view doing);
  // `flush_more` stores what else the job has written.
  JobOutcome finish(const Callback& flush_more = [] {});

  const JobRequests& requests;
  EventLoop loop;
  RunRecord run;
  const Destination destination;
  const Launcher launcher;
  PreparedWorkloads prepared;
  std::optional<RunFolder> folder;

 private:
  bool is_step_;
  std::optional<RunWriter> writer_;
};

}  // namespace heapsoak
