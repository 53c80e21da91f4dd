#pragma once

#include "supervisor/cells/cell_group.hpp"

namespace heapsoak {

// A way of giving some processes their turns.
class Runner {
 public:
  virtual ~Runner() = default;

  // `life` is the time that it has, if that is limited. `done` is called if it runs out of calls to make.
  virtual void start(std::optional<Duration> life, const Callback& done) = 0;
  // Gives no more turns, and halts those in progress.
  virtual void halt() = 0;
  virtual std::vector<CellProcess*> members() = 0;
};

}  // namespace heapsoak
