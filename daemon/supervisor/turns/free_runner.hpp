#pragma once

#include "supervisor/turns/cadence.hpp"
#include "supervisor/turns/runner.hpp"

namespace heapsoak {

// Keeps one process running without a wait. Its time is still cut into turns, for readings and samples,
// but the next turn is in its pipe before the present one is halted.
class FreeRunner : public Runner {
 public:
  FreeRunner(SoakContext& context, CellGroup& group, CellProcess& member);

  void start(std::optional<Duration> life, const Callback& done) override;
  void halt() override;
  std::vector<CellProcess*> members() override { return {&member_}; }

 private:
  void queue_turn();
  void on_turn_done();
  void schedule_next_turn();

  SoakContext& context_;
  CellGroup& group_;
  CellProcess& member_;
  Timer timer_;
  ReloadSchedule reloads_;
  std::optional<Duration> life_;
  std::optional<SampleSchedule> samples_;
  Callback done_;
  Duration began_{};
  Duration turn_{};
  Duration longest_turn_{};
  int queued_ = 0;
  bool halted_ = false;
};

}  // namespace heapsoak
