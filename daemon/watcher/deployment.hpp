#pragma once

#include <list>

#include "watcher/onlooker.hpp"
#include "watcher/service.hpp"
#include "watcher/watched_program.hpp"

namespace heapsoak {

// One start of a command with all that belongs to it. Its services come first, in turn, then its `setup`, and
// then the program, perhaps in a container. They are stopped in the opposite order.
class Deployment : public Subject {
 public:
  // Throws an Error if a program that needs nothing else cannot be started. So does `tend` for any other.
  Deployment(WatchOrder order, ClockKind clock);

  std::vector<int> descriptors() const override;
  Duration patience() const override { return std::chrono::milliseconds(20); }
  void tend() override;
  bool stop() override;

  void give_up_start() override;

  bool is_ready() const override { return program_ && program_->is_ready(); }
  const std::optional<ProcessEnd>& end() const override { return end_; }
  std::int64_t age_ms() const override { return program_ ? program_->age_ms() : 0; }
  void set_memory_limit(std::uint64_t bytes) override;

  std::optional<Sample> sample(Depth depth) override;
  std::vector<protocol::GroupSample> group_samples(const Sample& whole) override;
  protocol::TurnDone reading() override;
  pid_t container_process() const override { return berth_ ? berth_->container().keeper() : 0; }
  TreeCounts* counts() override { return program_ ? program_->counts() : nullptr; }
  WatchNews news(bool is_last) override;
  // Once it is ready.
  WatchedProgram& program() { return *program_; }
  const Places& places() const { return places_; }

 private:
  void start_what_is_due();
  void start_program();
  void settle_end();
  void look_from_outside();
  std::vector<ProcessStat> neighbours();

  WatchOrder order_;
  ClockKind clock_;
  Places places_{order_.command};
  CommandPlan filled_ = places_.fill(order_.command);
  std::list<Service> services_;  // and then its `setup`
  std::optional<Berth> berth_;
  std::optional<WatchedProgram> program_;
  std::optional<Duration> program_ended_at_;
  std::optional<ProcessEnd> end_;
  bool is_stopping_ = false;
  bool has_stopped_program_ = false;

  // Of an image that cannot load the probe.
  std::optional<Onlooker> onlooker_;
  std::int64_t onlooker_began_ms_ = 0;
  std::optional<Sample> last_from_outside_;
};

}  // namespace heapsoak
