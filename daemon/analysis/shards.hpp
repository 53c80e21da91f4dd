#pragma once

#include "analysis/result.hpp"

namespace heapsoak {

struct StoredShard {
  std::string folder;
  RunRecord run;
};

// One result from the shards of a run, and `whole` as its record. Shards that are missing make it
// inconclusive at best. Throws an Error if one is repeated, or is of another run.
RunResult merge_shards(const std::list<StoredShard>& shards, RunRecord& whole);

}  // namespace heapsoak
