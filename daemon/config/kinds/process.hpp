#pragma once

#include <array>
#include <map>

#include "config/kinds/command.hpp"

namespace heapsoak {

enum class Selector { pid, pidfile, unit, cgroup, match, container };

inline constexpr std::array<std::string_view, 6> selector_names{"pid",    "pidfile", "unit",
                                                                "cgroup", "match",   "container"};

constexpr std::string_view name_of(Selector selector) {
  return selector_names.at(static_cast<std::size_t>(selector));
}

// A process that heapsoak did not start, with its descendants.
struct ProcessPlan : KindDefaults {
  Selector selector = Selector::pid;
  std::string text;  // the id, path, name or pattern
  // These two are of what was found when the plan was made. With an id, the first tells it from a later
  // process.
  std::uint64_t start_ticks = 0;
  fs::path program;   // of the largest process
  bool each = false;  // it stands for each service below its cgroup
  // Of one such service, whose `text` is its cgroup's folder: that workload, and such as "unit web".
  std::string found_by;
  std::string service;
  CommandPlan loaded;  // with no words of its own: only its load, if it has one

  static KindKeys keys();
  static ProcessPlan read(const Value& item, const Value& source, WorkloadPlan& workload);
  void resolve(WorkloadPlan& workload, const fs::path& private_folder);
  void check_limits(const WorkloadPlan& workload, const Plan& plan) const;
  WorkloadTraits traits() const;
  void mask(std::vector<std::string>* secrets);

  // "the unit redis.service"
  std::string describe() const;
};

// Throws an Error that quotes the text.
ProcessPlan parse_process(Selector selector, std::string_view text);

// Throws an Error if the process cannot have it.
void give_load(ProcessPlan& process, std::vector<std::string> words, const fs::path& folder,
               const std::string& where);

// A workload of `watch`.
WorkloadPlan workload_of(const ProcessPlan& process, const std::string& name);

}  // namespace heapsoak
