#pragma once

#include <map>
#include <set>
#include <variant>

#include "base/finding_kind.hpp"
#include "config/kinds/command.hpp"
#include "config/kinds/module.hpp"
#include "config/kinds/pattern.hpp"
#include "config/kinds/process.hpp"
#include "config/kinds/trace.hpp"
#include "config/kinds/wasm.hpp"

namespace heapsoak {

using Settings = std::map<std::string, std::string>;

struct AllocatorPlan {
  std::string name;
  std::string where;  // "file:line", or the flag that named it
  std::string base;   // the known allocator, or empty for a user's library
  fs::path library;   // empty for glibc
  Settings env;
  std::string setting_variable;  // of one that is built into a program, if a prefix has changed it

  // Then nothing is preloaded in its place.
  bool is_built_in() const { return library.empty() && !base.empty() && base != "glibc"; }
};

// Code that comes with its allocator. Each build stands for one, and its `library` is the code. A process
// that is only watched, and a program with an allocator built in, have one with no library.
struct Builds {
  std::vector<AllocatorPlan> timed;
  std::optional<AllocatorPlan> twin;
};

template <KindOfWorkload... Kinds>
struct KindList {
  using Variant = std::variant<Kinds...>;
  // One of each, with no settings.
  static std::vector<Variant> blanks() { return {Kinds{}...}; }
};

using AllKinds = KindList<ModulePlan, PatternPlan, CommandPlan, TracePlan, WasmPlan, ProcessPlan>;
using WorkloadKind = AllKinds::Variant;

inline KindKeys keys_of(const WorkloadKind& kind) {
  return std::visit([](const auto& each) { return each.keys(); }, kind);
}

inline WorkloadTraits traits_of(const WorkloadKind& kind) {
  return std::visit([](const auto& each) { return each.traits(); }, kind);
}

enum class Schedule { rounds, free };

// In calls or in time.
struct WarmUp {
  std::int64_t calls = 0;
  Duration time{};
};

struct WorkloadPlan {
  std::string name;
  std::string where;
  std::string source_where;  // of the key that gives its kind
  WorkloadKind kind;
  WorkloadTraits traits = traits_of(kind);
  std::optional<Builds> builds;  // in place of the plan's allocators
  // Those of the plan's that it runs under. Empty if every workload runs under all.
  std::vector<AllocatorPlan> allocators;
  bool wants_sites = true;
  std::vector<std::string> known_sites;
  Settings params;
  std::vector<fs::path> input_paths;  // as configured
  std::string inputs_where;
  std::vector<fs::path> input_files;  // sorted
  std::uint64_t input_count = 0;
  std::uint32_t threads = 1;
  std::uint64_t arena_bytes = 64 * mib;
  std::optional<double> rate;
  // `reload_every` is one of these.
  std::optional<std::int64_t> reload_calls;
  std::optional<Duration> reload_interval;
  WarmUp warm_up;                        // growth before its end is no evidence
  std::optional<std::uint64_t> ceiling;  // growth is expected up to this resident size
  Schedule schedule = Schedule::rounds;
  std::string variant_of;
  std::map<std::string, double> budget;     // by the names in budget_measures; in bytes and seconds
  std::map<std::string, double> tolerance;  // by the names in tolerance_measures; as shares
  // By allocator name. The empty name stands for all.
  std::map<std::string, std::set<FindingKind>> allow;

  // Null if it is of another kind. Only the files in folders called `kinds` may ask; all others read
  // `traits`.
  template <typename Kind>
  const Kind* as_kind() const {
    return std::get_if<Kind>(&kind);
  }

  bool allows(const std::string& allocator, FindingKind finding) const;
  bool has_calls() const { return traits.age_unit == AgeUnit::calls; }
  bool has_linear_memory() const { return traits.memory == MemoryGauge::linear_memory; }
  // Its code differs from cell to cell.
  bool has_own_builds() const { return builds && has_calls(); }
  bool makes_laps() const { return traits.calls_per_lap > 0; }
  bool is_countable() const { return traits.uncountable_because.empty(); }
  bool reloads_itself() const { return reload_calls || reload_interval; }
  bool runs_flat_out() const { return schedule == Schedule::free && !rate && !traits.is_only_watched; }
  // A free, unpaced cell goes at its own speed, so no twin would line up with it.
  bool counted_in_place() const {
    return traits.is_only_watched || (!has_own_builds() && is_countable() && runs_flat_out());
  }
  bool has_twin() const { return builds ? builds->twin.has_value() : is_countable() && !counted_in_place(); }
};

}  // namespace heapsoak
