#pragma once

#include "allocators/known_allocator.hpp"
#include "pattern/engine.hpp"
#include "worker/call_loop.hpp"

namespace heapsoak::worker {

// A pattern workload: one engine, with pools of its own, for each of the cell's threads.
// Failures are refusals.
class PatternEngines {
 public:
  // Reads the program, and does all the set-up that is the harness's and not the pattern's.
  PatternEngines(const WorkerSetup& setup, const ServingAllocator& allocator, pattern::PoolObserver observer);

  // Prefills the lane's pools, on the thread that makes its calls.
  void start(Lane& lane);

  std::int64_t table_bytes() const;

 private:
  std::span<pattern::Engine> engines_;
};

}  // namespace heapsoak::worker
