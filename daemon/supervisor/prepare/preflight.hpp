#pragma once

#include "allocators/known_allocator.hpp"
#include "supervisor/prepare/prepared_workload.hpp"
#include "supervisor/process/worker_process.hpp"

// Checks in short-lived workers, so that a mistake is an Error before anything is soaked with it.
namespace heapsoak {

// For the message about a process that could not start, with its last output.
std::string describe(const ProcessEnd& end);

struct PreflightOutcome {
  std::optional<ProcessEnd> failure;
  std::string allocator_version;
  std::string output;  // its end, safe to show
  std::string whole_output;
  std::vector<fs::path> libraries;  // that were loaded from files
};

struct PreflightCheck {
  Launch launch;
  std::function<void(const PreflightOutcome&)> take;  // throws an Error if it is not acceptable
};

// Runs checks one after another, beside whatever else the loop does. What they throw leaves the loop.
class PreflightRun {
 public:
  PreflightRun(EventLoop& loop, std::vector<PreflightCheck> checks, Callback done);

 private:
  void begin_next();

  EventLoop& loop_;
  std::vector<PreflightCheck> checks_;
  Callback done_;
  std::size_t next_ = 0;
  ProcessState state_;
  std::string output_;
  std::optional<WorkerProcess> process_;
};

// What a workload's check does not accept.
enum class Strictness { refusal, any_failure };

// What an allocator prints of the settings that are in force.
struct SettingsListing {
  const KnownAllocator* kind = nullptr;  // null if heapsoak does not know it, or it could not start
  std::string text;
};

PreflightCheck listing_of(const Launcher& launcher, const AllocatorPlan& allocator,
                          std::function<void(const SettingsListing&)> take);

// They prove that the allocator serves malloc, note its version, and add a warning for each setting, of its
// own or of a workload's, that does not take effect.
std::vector<PreflightCheck> preflights_of(const Launcher& launcher, const AllocatorPlan& allocator,
                                          AllocatorFacts& facts, std::vector<std::string>& warnings);

// They set the workload up, and note the libraries that it loads and the versions of its builds.
std::vector<PreflightCheck> preflights_of(const Launcher& launcher, const PreparedWorkload& prepared,
                                          WorkloadFacts& facts, Strictness strictness);

// Runs the loop until every allocator and workload of the launcher's plan has been tried.
void run_preflight(EventLoop& loop, const Launcher& launcher, const PreparedWorkloads& prepared,
                   Strictness strictness, PlanFacts& facts, std::vector<std::string>& warnings);

}  // namespace heapsoak
