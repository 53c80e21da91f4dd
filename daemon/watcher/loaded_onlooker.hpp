#pragma once

#include "watcher/load.hpp"
#include "watcher/load_reach.hpp"
#include "watcher/onlooker.hpp"
#include "watcher/progress_record.hpp"

namespace heapsoak {

// An Onlooker that also keeps a load running, and sees from outside whether that does its work.
class LoadedOnlooker : public Onlooker {
 public:
  LoadedOnlooker(const ProcessPlan& plan, Duration answer_timeout);

  std::vector<int> descriptors() const override;
  Duration patience() const override { return std::chrono::milliseconds(20); }
  void tend() override;
  bool stop() override;
  WatchNews news(bool is_last) override;

 private:
  Duration cpu_time() const;
  void check_reach();
  void check_progress();

  Duration answer_timeout_;
  Load load_;
  LoadReach reach_;
  ProgressRecord progress_;
  bool is_stopping_ = false;
};

}  // namespace heapsoak
