#pragma once

#include "record/run_record.hpp"

namespace heapsoak::cli {

// Shows how a soak is going, on standard error: a table that is redrawn on a terminal, and a plain line
// now and then anywhere else.
class Progress {
 public:
  explicit Progress(const RunRecord& run);
  Progress(const Progress&) = delete;
  ~Progress();

  void update();

 private:
  std::string summary() const;
  void draw();
  void erase();

  const RunRecord& run_;
  std::vector<CellRecord> cells_;
  bool on_terminal_;
  std::size_t lines_drawn_ = 0;
  Duration next_line_ = std::chrono::seconds(1);
};

}  // namespace heapsoak::cli
