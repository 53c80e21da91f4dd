#pragma once

#include "base/random.hpp"
#include "supervisor/turns/cadence.hpp"
#include "supervisor/turns/runner.hpp"

namespace heapsoak {

// Cells take turns in shuffled order, `jobs` at a time. In each round a workload's cells go to the same
// call number, as many calls on as its fastest cell makes in one turn.
class Rounds : public Runner {
 public:
  explicit Rounds(SoakContext& context) : context_(context), random_(context.run.plan->seed) {}

  void set_jobs(unsigned jobs) { jobs_ = jobs; }
  // Once the rounds have started, it joins the next one.
  void add(CellGroup& group);
  // Gives no turn to a member that is still waiting for one in this round.
  void skip(const CellProcess& member);
  // Its members must be at rest.
  void remove(const CellGroup& group);
  // Hands out the turns for which there is room.
  void dispatch();

  void start(std::optional<Duration> life, const Callback& done) override;
  void halt() override;
  std::vector<CellProcess*> members() override;

 private:
  // A group's place in the run.
  struct GroupProgress {
    CellGroup* group = nullptr;
    ReloadSchedule reloads;
    std::optional<SampleSchedule> samples;  // from its first round
    Duration began{};
    protocol::Command turn;  // this round's
    Duration length{};       // of the fastest cell's turn
    std::int64_t step = 0;
  };

  struct Turn {
    GroupProgress* progress = nullptr;
    CellProcess* member = nullptr;
  };

  struct Slot {
    Slot(const Turn& taken, EventLoop& loop) : turn(taken), timer(loop) {}

    Turn turn;
    Timer timer;
  };

  Duration age(const GroupProgress& progress) const { return context_.elapsed() - progress.began; }
  std::int64_t last_call() const { return context_.run.plan->calls.value_or(protocol::no_end); }
  std::optional<Duration> time_per_process() const;
  Duration round_time() const;
  void plan_round();
  void plan_turn(GroupProgress& progress);
  void begin(const Turn& turn);
  void after_calls(const Turn& turn);
  void allow_for(const Turn& turn, Duration time);
  void release(const CellProcess* member);

  SoakContext& context_;
  std::list<GroupProgress> groups_;
  unsigned jobs_ = 1;
  Random random_;
  std::optional<Duration> life_;
  Callback done_;
  std::deque<Turn> waiting_;
  std::list<Slot> running_;
  bool halted_ = false;
};

}  // namespace heapsoak
