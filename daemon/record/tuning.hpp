#pragma once

#include <array>
#include <optional>
#include <vector>

#include "config/workload_plan.hpp"

namespace heapsoak::tune {

// What `tune` has tried. `compare` keeps the same of a command.

enum class Goal { memory, time, peak };

// The limits are shares of the baseline's figure.
struct Aim {
  Goal goal = Goal::memory;
  double max_slowdown = 0.05;
  double max_growth = 0.10;

  bool lowers_size() const { return goal != Goal::time; }
  // Of the other figure, over the baseline's.
  double highest_price() const { return 1 + (lowers_size() ? max_slowdown : max_growth); }
};

// What a trial's length is counted in. Milliseconds are no measure of work, so time is then not judged.
enum class WorkUnit { calls, load_runs, whole_runs, milliseconds };

// An allocator of the plan, with some settings on top.
struct Candidate {
  AllocatorPlan allocator;  // its `env` has the settings
  std::string kind;         // the known allocator that it is a build of, if any
  Settings choices;         // those settings, by their own names
  std::optional<double> purge_every_seconds;

  std::size_t changes() const { return choices.size() + (purge_every_seconds ? 1 : 0); }
  bool operator==(const Candidate& other) const {
    return allocator.name == other.allocator.name && choices == other.choices &&
           purge_every_seconds == other.purge_every_seconds;
  }
};

// The last is one long run of the answer, under the limit that is to be given.
enum class Stage { screening, race, confirmation, limit };

struct ResidentAt {
  double seconds = 0;
  double bytes = 0;
};

// One fresh process of one candidate.
struct Trial {
  std::size_t candidate = 0;
  Stage stage = Stage::screening;
  int round = 0;  // its trials have one length, and the baseline is among them
  std::int64_t length = 0;
  double seconds = 0;         // with its start and its end
  std::string failure;        // a clause that follows "the process"
  bool was_deserted = false;  // the failure was a service's, or its `setup`'s
  bool reached_limit = false;
  std::vector<ResidentAt> course;  // at even steps
  std::optional<double> peak_resident_bytes;
  // Of the work. Calls have no CPU time of their own.
  std::optional<double> wall_seconds;
  std::optional<double> cpu_seconds;
  // For the goal `peak`: without the cache of files that the kernel can drop. The last two need a cgroup.
  std::optional<double> container_peak_bytes;
  std::vector<ResidentAt> charged;
  std::optional<double> limit_bytes;

  bool is_of_search() const { return stage == Stage::screening || stage == Stage::race; }
};

inline constexpr std::size_t baseline = 0;

struct Tuning {
  std::string workload;
  Aim aim;
  WorkUnit unit = WorkUnit::calls;
  std::string linked_allocator;       // what the workload has without a preload, unless that is glibc
  std::string purge_library;          // where it is installed
  std::vector<Candidate> candidates;  // the baseline first
  std::vector<Trial> trials;
  std::vector<std::string> notes;
  bool is_screened = false;  // every setting that could help has had a trial
  bool is_interrupted = false;

  bool judges_time() const { return unit != WorkUnit::milliseconds; }
  bool keeps_allocator(std::size_t candidate) const {
    return candidates.at(candidate).allocator.library == candidates.at(baseline).allocator.library;
  }
};

using Tunings = std::vector<Tuning>;

inline constexpr std::array<std::string_view, 3> goal_names{"memory", "time", "peak"};
inline constexpr std::array<std::string_view, 4> unit_names{"calls", "load_runs", "whole_runs",
                                                            "milliseconds"};
inline constexpr std::array<std::string_view, 4> stage_names{"screening", "race", "confirmation", "limit"};

constexpr std::string_view name_of(Goal goal) { return goal_names.at(static_cast<std::size_t>(goal)); }
constexpr std::string_view name_of(WorkUnit unit) { return unit_names.at(static_cast<std::size_t>(unit)); }
constexpr std::string_view name_of(Stage stage) { return stage_names.at(static_cast<std::size_t>(stage)); }

}  // namespace heapsoak::tune
