#pragma once

#include <functional>
#include <optional>
#include <string>

#include "traffic/script.hpp"

// The search knows a workload only through these, so that a model can stand for one.
namespace heapsoak::isolate {

using traffic::Move;
using traffic::Scene;
using traffic::Script;
using Steps = std::vector<std::size_t>;

enum class Gauge { bytes, count };

// Of one round. A figure that is not followed, or could not be read, is unknown.
struct Gain {
  std::optional<double> bytes;
  std::optional<double> count;
  double seconds = 0;            // of the work, without the reading
  std::set<std::size_t> astray;  // the steps that were mostly answered otherwise than in the load

  std::optional<double> of(Gauge gauge) const { return gauge == Gauge::bytes ? bytes : count; }
};

class Laboratory {
 public:
  virtual ~Laboratory() = default;

  // The next script gets a fresh process. It may get one anyway.
  virtual void restart() = 0;
  virtual void begin(const Script& script) = 0;
  // These two give nothing if the process has failed, or the time is up.
  virtual std::optional<Gain> play(std::int64_t repeats) = 0;
  virtual std::optional<Gain> idle(double seconds) = 0;
  virtual double seconds_left() const = 0;
  // That one experiment may use up.
  virtual double room_bytes() const = 0;
};

// What a load is made of.
struct Material {
  struct Item {
    std::size_t step = 0;
    bool has_new_values = false;
    bool leaves_early = false;
  };
  // Some of the items, in their order.
  struct Scope {
    std::vector<std::size_t> items;
    std::vector<std::size_t> leads;  // those from which a reproducer may be made
    bool keeps_pauses = false;
  };

  std::vector<Item> items;
  Steps steps;                // those that belong together stand together
  std::vector<Scope> scopes;  // ever larger, or slower
  // The item, with the nearest of those steps. If its own is among them, that adds the move before it.
  std::function<std::vector<std::size_t>(std::size_t item, const std::set<std::size_t>& steps)> surroundings;
  std::function<std::vector<std::size_t>(std::size_t item)> optional_parts = [](std::size_t) {
    return std::vector<std::size_t>();
  };
  // The steps that come last to what this one has made, the usual one first.
  std::function<Steps(std::size_t step)> enders = [](std::size_t) { return Steps(); };
  // The items in whose replies it has found its tokens.
  std::function<std::set<std::size_t>(const Move& move)> givers = [](const Move&) {
    return std::set<std::size_t>();
  };
  // What all the items would gain, at the soak's rate.
  std::optional<double> expected_bytes;
  std::optional<double> expected_count;
  Gain recorded;                     // under the load itself, as those were recorded, and with its warm-up
  double grain_bytes = 0;            // if memory rose in the soak only by jumps, as a pool's does
  std::size_t moves_of_round = 400;  // that are enough to start with
};

}  // namespace heapsoak::isolate
