#pragma once

#include "experiments/isolate/scales.hpp"

namespace heapsoak::isolate {

struct Shrunk {
  Script script;  // of one scene
  double per_repeat = 0;
  std::optional<bool> needs_new_values;
  std::optional<bool> needs_early_leave;
  std::optional<std::pair<Script, double>> with_all_parts;  // and its growth, if some were left out
};

struct ShrinkOrder {
  const Material& material;
  const Material::Scope& scope;
  std::size_t step = 0;
  Steps others;                  // with which it grows, and which do not without it
  Steps likely;                  // some of those, to try first
  double per_move = 0;           // of that step, among those
  double seconds_to_leave = 0;   // it then keeps what it has
  bool is_always_fresh = false;  // so that nothing is helped by what earlier experiments have left
};

// The least that grows as the step does in the load. What grows much faster is another thing: most often a
// request without the one that undoes it.
std::optional<Shrunk> shrink(Scales& scales, const ShrinkOrder& order);

}  // namespace heapsoak::isolate
