#pragma once

#include "worker/call_loop.hpp"

// Tells the supervisor which call a fatal signal came from, and its stack. The process still dies of it.
namespace heapsoak::worker {

void report_crashes();

// On the lane's own thread. It gives the thread a stack for the report, which an overflow needs.
void watch_for_crashes(const Lane& lane);

}  // namespace heapsoak::worker
