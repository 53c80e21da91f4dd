#pragma once

#include "experiments/explain/reruns.hpp"
#include "explain/site_book.hpp"
#include "record/explanation.hpp"

namespace heapsoak::explain {

// Tests the leading pins in the time that is left: it runs the cell as it is, and with the blocks of each
// pin's `stacks` in a heap of their own, for at most `longest_length`. The pins that are confirmed come first
// afterwards.
void test_pins(Reruns& reruns, std::int64_t longest_length,
               const std::vector<std::vector<Fingerprint>>& stacks, Explanation& explanation);

}  // namespace heapsoak::explain
