#pragma once

#include "analysis/result.hpp"

namespace heapsoak {

// What has gone wrong with a command short of its end: its load, its workers, and its progress.
void judge_program(const CellRecord& cell, Judgement& judgement);

// True if a command has exited by itself in less than half of the time that the user gave it.
bool has_exited_early(const CellRecord& cell);

}  // namespace heapsoak
