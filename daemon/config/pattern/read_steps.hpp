#pragma once

#include "config/pattern/read_pool.hpp"

namespace heapsoak {

// Compiles steps into a plan's program, and tells the pools what is done with them.
class StepReader {
 public:
  StepReader(CompiledPattern& plan, std::vector<PoolDraft>& pools, std::vector<std::string> thread_names);

  // Adds the phase, with `steps` as its steps.
  void add_phase(pattern::Phase phase, const Value& steps);

  // What is timed can be settled only once every step has been read.
  void settle_timing();

 private:
  // What a step takes over from the groups around it.
  struct Surroundings {
    std::optional<bool> timed;
    bool on_other_thread = false;
    double times = 1;
  };

  void add_steps(const Value& list, const Surroundings& around);
  void add_step(const Value& value, Surroundings around);
  void read_modifiers(const Value& value, pattern::Step& step, Surroundings& around) const;
  void read_pool_step(const Value& value, const Value& action, pattern::Step& step);
  void read_idle(const Value& action, const Surroundings& around, pattern::Step& step);

  CompiledPattern& plan_;
  std::vector<PoolDraft>& pools_;
  std::vector<std::string> pool_names_;
  std::vector<std::string> thread_names_;
  std::vector<std::optional<bool>> timed_as_written_;  // for each step

  // Of the phase that is being read:
  double first_scale_ = 1;
  double last_scale_ = 1;
  double idle_seconds_ = 0;
};

}  // namespace heapsoak
