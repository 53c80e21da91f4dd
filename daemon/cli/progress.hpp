#pragma once

#include "jobs/soak.hpp"

namespace heapsoak::cli {

// Shows how a soak is going, on standard error: a table that is redrawn on a terminal, and a plain line
// now and then anywhere else.
class Progress : public SoakObserver {
 public:
  void started(Soak&, const RunRecord& run) override;
  void each_second() override;
  void ended() override;

 private:
  std::string summary() const;
  void draw();
  void erase();

  const RunRecord* run_ = nullptr;
  std::vector<CellRecord> cells_;
  bool on_terminal_ = false;
  std::size_t lines_drawn_ = 0;
  Duration next_line_ = std::chrono::seconds(1);
};

}  // namespace heapsoak::cli
