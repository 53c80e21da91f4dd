#pragma once

#include <span>

#include "analysis/result.hpp"

namespace heapsoak::gate {

using MarkPair = std::pair<CountMark, CountMark>;

// The counts of two runs at each call number at which both have any, the earlier run's first.
std::vector<MarkPair> common_marks(std::span<const CountMark> before, std::span<const CountMark> now);

// What each call leaves live, over the later half of the calls. So a buffer or a pool that is set up once is
// no part of it.
struct LiveChange {
  Change per_call;
  std::int64_t from_call = 0;
  std::int64_t to_call = 0;
  // The later run gains on the earlier one throughout. Blocks that come and go with the inputs do not do
  // that.
  bool keeps_gaining = false;
};

// `live` is the blocks or the bytes. Nothing if it is not known, or there are too few calls.
std::optional<LiveChange> live_change(std::span<const MarkPair> marks, Figure CountMark::*live);

// The same, of one run.
std::optional<double> left_live_per_call(std::span<const CountMark> marks, Figure CountMark::*live);

}  // namespace heapsoak::gate
