#include "experiments/compare/heats.hpp"

#include "base/random.hpp"

namespace heapsoak::compare {
namespace {

// An entrant's part in the heat that is going on.
class Participant {
 public:
  Participant(experiments::Runner& runner, const Entrant& entrant, Pace pace)
      : entrant_(entrant), pace_(pace), process_(runner, entrant.launch, record_.last, entrant.log) {
    process_.take_turn({.until_call = entrant.estimate.threads});
    record_.cold = record_.last;
    process_.take_turn({.until_call = pace.warm_up_calls});
    record_.warm = record_.last;
  }

  void take_turn() {
    const Histogram before = record_.last.latency;
    if (process_.take_turn({.until_call = record_.last.latest.calls() + pace_.turn_calls}))
      record_.turns.push_back(record_.last.latency.since(before));
  }

  void finish() { process_.finish(); }
  void hand_in() { entrant_.heats.push_back(record_); }

 private:
  const Entrant& entrant_;
  Pace pace_;
  HeatProcess record_;
  experiments::FreshProcess process_;
};

void run_heat(experiments::Runner& runner, std::span<const Entrant> entrants, const HeatPlan& plan,
              Random& random) {
  std::vector<std::size_t> order;
  for (std::size_t index = 0; index < entrants.size(); ++index) {
    const Heats& so_far = entrants[index].heats;
    if (so_far.empty() || !so_far.back().died()) order.push_back(index);
  }
  random.shuffle(order);
  std::vector<std::unique_ptr<Participant>> field;
  field.reserve(order.size());
  for (const std::size_t index : order)
    field.push_back(std::make_unique<Participant>(runner, entrants[index], plan.paces[index]));
  for (std::int64_t round = 0; round < plan.rounds; ++round) {
    random.shuffle(field);
    for (const auto& participant : field) participant->take_turn();
  }
  for (const auto& participant : field) participant->finish();
  for (const auto& participant : field) participant->hand_in();
}

}  // namespace

void run_heats(experiments::Runner& runner, std::span<const Entrant> entrants, const Allowance& allowance,
               std::uint64_t seed, const Callback& after_each) {
  if (entrants.empty()) return;
  std::vector<SpeedEstimate> estimates;
  for (const Entrant& entrant : entrants) estimates.push_back(entrant.estimate);
  const HeatPlan plan = plan_heats(estimates, allowance);
  Random random(seed);
  const Duration start = monotonic_now();
  for (std::size_t heats = 1; heats <= plan.most_heats; ++heats) {
    run_heat(runner, entrants, plan, random);
    after_each();
    // Only the clock ends the heats. Stopping once a difference shows would find ones that are not there.
    const Duration spent = monotonic_now() - start;
    if (heats >= fewest_heats && allowance.time && spent + spent / heats > *allowance.time) return;
  }
}

}  // namespace heapsoak::compare
