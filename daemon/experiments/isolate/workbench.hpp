#pragma once

#include "experiments/isolate/followed.hpp"
#include "experiments/runner.hpp"
#include "record/isolation.hpp"
#include "traffic/reproducer.hpp"

namespace heapsoak::isolate {

struct CellOrder {
  Launcher launcher;
  const PreparedWorkloads& prepared;
  const JobRequests& requests;
  fs::path folder;  // the run's
  const WorkloadPlan& workload;
  const AllocatorPlan& allocator;
  const CellResult& soaked;
  Duration end{};
};

// A reproducer in the run's folder.
struct Written {
  Script script;
  fs::path file;
  std::map<std::string, std::string> credentials;
};

// A laboratory of real processes, one at a time. What a step is, and how it is played, goes by the kind of
// work. Whatever waits throws an Interruption at a request to stop.
class Workbench : public Laboratory {
 public:
  Workbench(const CellOrder& order, experiments::Runner& runner);

  void restart() override { needs_restart_ = true; }
  void begin(const Script& script) override;
  std::optional<Gain> play(std::int64_t repeats) override;
  std::optional<Gain> idle(double seconds) override;
  double seconds_left() const override { return to_seconds(end_ - monotonic_now()); }
  double room_bytes() const override;

  const Material& material() const { return material_; }
  const Followed& followed() const { return followed_; }
  void end_at(Duration end) { end_ = end; }
  // Stops the process, and gives its state.
  const ProcessState& stop();
  // How the latest one that failed has, as a clause that follows "the process".
  const std::string& last_failure() const { return last_failure_; }

  virtual std::string name_of_step(std::size_t step) const = 0;
  // Gives the cause its steps, and what else is particular to the kind of work.
  virtual void describe(const Script& script, Cause& cause) const = 0;
  virtual traffic::Reproducer reproducer_of(const Script& script, const std::string& summary) const = 0;
  // The workload with the reproducer for its work, at about that pace. It lasts until the next call.
  virtual WorkloadPlan workload_of(const Written& reproducer, double repeats_per_second) = 0;

 protected:
  virtual Launch launch_for(const Script& script) = 0;
  // Nothing unless all of it was done. The gains are filled in afterwards, and the seconds if they are 0.
  virtual std::optional<Gain> perform(std::int64_t repeats) = 0;
  virtual std::optional<Sample> read() = 0;

  void start(const Launch& launch);
  void wait_for(Duration time);
  bool is_alive() const { return process_ && !state_.end; }

  const CellOrder& order_;
  experiments::Runner& runner_;
  Followed followed_;
  Material material_;
  Script script_;
  ProcessState state_;
  std::atomic<bool> must_stop_{false};  // work in another thread, as when the process has ended
  OutputLog log_;
  std::optional<experiments::FreshProcess> process_;

 private:
  std::optional<Gain> weigh(std::optional<Gain> work, std::int64_t repeats);
  bool is_worn() const;
  void note(const std::string& event);

  Duration end_;
  bool needs_restart_ = true;
  std::optional<Sample> first_;
  std::optional<Sample> latest_;
  std::string last_failure_;
};

// Each gives null, with a note, if the work cannot be split. The first records the load.
std::unique_ptr<Workbench> workbench_of_command(const CellOrder& order, experiments::Runner& runner,
                                                Isolation& isolation);
std::unique_ptr<Workbench> workbench_of_module(const CellOrder& order, experiments::Runner& runner,
                                               Isolation& isolation);

// For work whose every step is one item.
Material material_of_single_items(std::size_t count);

}  // namespace heapsoak::isolate
