#pragma once

#include <concepts>
#include <vector>

#include "base/files.hpp"
#include "config/workload_traits.hpp"

namespace heapsoak {

class Value;
struct Plan;
struct WorkloadPlan;

// How a kind is written in a config.
struct KindKeys {
  std::string name;
  std::vector<std::string> sources;  // a workload with one of these is of this kind
  std::vector<std::string> own;      // no other kind takes these; a source among them may join another
  std::string own_refusal;           // what another kind is told
};

// What a kind may leave out.
struct KindDefaults {
  // Reads its code. A daemon does that apart, so that a broken build does not make the whole config bad.
  void inspect(const WorkloadPlan&) {}
  // Throws an Error if the workload could never keep the plan's limits.
  void check_limits(const WorkloadPlan&, const Plan&) const {}
  // Hides its secrets, and adds them to the list if there is one.
  void mask(std::vector<std::string>*) {}
  // The program's name, which tells which of the words in its terms are secret.
  std::string program_word() const { return ""; }
};

template <typename Kind>
concept KindOfWorkload =
    std::derived_from<Kind, KindDefaults> && requires(Kind kind, const Value& item, const Value& source,
                                                      WorkloadPlan& workload, fs::path private_folder) {
      { Kind::keys() } -> std::same_as<KindKeys>;
      // From the workload's map and its source key. Files are not looked at yet.
      { Kind::read(item, source, workload) } -> std::same_as<Kind>;
      // Finds and checks the files of a workload that is to run.
      kind.resolve(workload, private_folder);
      { kind.traits() } -> std::same_as<WorkloadTraits>;
    };

}  // namespace heapsoak
