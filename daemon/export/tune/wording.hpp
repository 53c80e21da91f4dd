#pragma once

#include "analysis/tune/answer.hpp"
#include "export/wording.hpp"

namespace heapsoak::tune {

// "2,000 calls", "3 runs of its load"
std::string length_text(WorkUnit unit, std::int64_t length);

// The answer, in a sentence or two.
std::string headline_of(const Answer& answer);

// A header, and rows for before, after, and the best that keeps the allocator. Empty without a trial.
wording::Table before_and_after(const Answer& answer);

// A header, and a row for each. Empty if there is none.
wording::Table trade_offs_of(const Answer& answer);

// Where those figures come from.
std::string method_of(const Answer& answer);

// A sentence for each way in which candidates have failed, and then the answer's notes.
std::vector<std::string> remarks_on(const Answer& answer);

// The recommendation, and the best that keeps the allocator if that is another; or else the one that
// noise has left undecided. Each with a title.
std::vector<std::pair<std::string, const Proof*>> changes_in(const Answer& answer);

}  // namespace heapsoak::tune
