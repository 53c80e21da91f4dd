#pragma once

#include "experiments/isolate/shrinking.hpp"
#include "record/isolation.hpp"

namespace heapsoak::isolate {

// A step with which the load grows.
struct Suspect {
  std::size_t step = 0;
  double per_move = 0;               // in the load
  Steps context;                     // with which it was seen to grow
  Growth alone;                      // of all its moves, for a while
  bool is_needed = false;            // the rest is level, and grows with it
  std::optional<double> times_soak;  // if it grows much more than the soak did, which the others explain
  std::optional<Shrunk> shrunk;      // only if it has grown in a fresh process
  Endurance proof;
};

struct Found {
  Outcome outcome = Outcome::not_known;
  std::vector<Suspect> suspects;
  Steps bounded;
  bool is_rest_level = false;  // in a process that has seen no suspect
  Steps cleared;
  Steps astray;  // that did not do without the suspects what they did in the load
  std::optional<double> cleared_share;
  std::optional<double> explained_share;  // of the soak's growth, if much of that is not replayed
  std::int64_t experiments = 0;
};

struct SearchOrder {
  const Material& material;
  Gauge gauge = Gauge::bytes;
  Steps left_out;             // the causes of another gauge's growth, which may explain this one's too
  double proof_seconds = 20;  // at most
  // Called once a reproducer has grown, while its process is still there.
  std::function<void(const Suspect&)> proved = [](const Suspect&) {};
  std::optional<double> soak_per_second;  // of a program
};

// It fills `found` as it goes, so that what the laboratory throws leaves what is known by then.
void search(Laboratory& laboratory, const SearchOrder& order, Found& found);

}  // namespace heapsoak::isolate
