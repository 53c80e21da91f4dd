#pragma once

#include "base/finding_kind.hpp"
#include "record/program_state.hpp"

namespace heapsoak {

// Where a process was when it died or was stopped. What is not known is empty.
struct FailureScene {
  std::string signal;  // as "SIGSEGV"
  Figure call;         // counted from 1
  std::string input;
  std::vector<std::string> stack;  // innermost first
};

// A line of code that allocates, with its callers.
struct CountSite {
  double allocations_per_call = 0;
  double bytes_per_call = 0;
  std::optional<double> change_per_call;  // of its allocations, from the baseline
  std::vector<std::string> frames;        // innermost first
  std::optional<double> bytes_change_per_call;
};

// A cell's resident bytes at a later age, with a 90% range.
struct SizeForecast {
  double seconds = 0;
  std::optional<double> calls;
  double likely = 0;
  double low = 0;
  double high = 0;
};

// What a rule or a finding is about. Those from `descriptors` on are counts, in the order of `resources`.
enum class Part {
  none,
  resident,
  live,
  held,
  files,
  anonymous,
  stacks,
  shared,
  copy_on_write,
  runtime_heap,
  class_metadata,
  descriptors,
  mappings,
  threads,
  processes,
  goroutines
};

inline constexpr std::array<std::string_view, 16> part_names{
    "",         "resident", "live",          "held",         "files",          "anonymous",
    "stacks",   "shared",   "copy_on_write", "runtime_heap", "class_metadata", "descriptors",
    "mappings", "threads",  "processes",     "goroutines"};

constexpr std::string_view name_of(Part part) { return part_names.at(static_cast<std::size_t>(part)); }

// A command of heapsoak's that takes a finding further. Those before `tune` are `explain`.
enum class NextStep { learn_why, find_holder, name_script_line, name_pin, tune, isolate, bisect };

// What a finding of growth has measured. `resource` is the one that its finding names.
enum class Grown {
  live_bytes,
  low_points,
  live_blocks,
  resident,
  linear,
  touched,
  waste,
  outside,
  stacks,
  shared,
  copied_pages,
  runtime_heap,
  class_metadata,
  resource
};

enum class GrowthCause {
  none,
  steps,
  touching,
  array,
  swapping,
  passing_processes,
  uncounted,
  peak,
  copying
};

// `from` and `to` lie on the trend that gives the finding its rate, so each figure follows from the others.
struct GrowthFigures {
  Grown what = Grown::resident;
  double from = 0;
  double to = 0;
  double seconds = 0;
  std::optional<double> calls;
  bool swings = false;               // so that its last value is far from the trend
  bool is_remainder = false;         // other rules have accounted for the rest of its changes
  bool is_of_all_processes = false;  // and of no one program
  GrowthCause cause = GrowthCause::none;
  double cause_bytes = 0;  // that are swapped out, or still shared
  std::string pile_up;
  std::vector<Pile> piles;
  std::int64_t piles_span_ms = 0;
  std::vector<Part> further_resources;
  std::optional<double> limit;                // that it would reach; of a resource, also one that it has
  std::optional<double> cost_bytes_per_hour;  // to the resident size, where that is more than its own rate
  bool is_curved = false;
  bool is_runtimes_limit = false;
};

struct Finding {
  FindingKind kind = FindingKind::error;
  std::string message;  // empty if it has `growth`
  std::string advice;
  std::string process;  // the name of the program that it is about; empty for a module
  std::string runtime;  // of that program
  std::vector<NextStep> next_steps;
  bool allowed = false;
  std::optional<double> growth_bytes_per_call;
  std::optional<double> growth_bytes_per_hour;
  std::optional<double> seconds_to_limit;
  std::vector<SizeForecast> forecast;  // from its present age to ten times that, or empty
  std::optional<double> slowdown_factor;
  Part part = Part::none;                 // of off_heap_growth, if it is known
  Part resource = Part::none;             // of a resource_leak
  std::optional<double> growth_per_hour;  // of that resource
  std::vector<std::string> unaffected_allocators;
  std::string last_output;
  FailureScene scene;
  bool before_restart = false;             // an earlier process of the cell had it
  bool is_hidden_by_noise = false;         // it was found earlier, and has not been ruled out since
  std::optional<std::vector<Site>> sites;  // unknown unless stacks were sampled for it
  // Of a budget or a regression:
  std::string measure;
  std::optional<double> value;
  std::optional<double> limit;
  std::optional<double> baseline_value;
  std::string baseline_run;
  bool is_advisory = false;  // its evidence is too weak to fail a run, so it is allowed
  std::optional<std::vector<CountSite>> count_sites;
  std::optional<GrowthFigures> growth;

  bool is_about_rising_memory() const {
    return kind <= FindingKind::growth && kind != FindingKind::resource_leak;
  }
  // Then it does not matter that another allocator has yet to show it.
  bool is_the_programs_own() const {
    return kind == FindingKind::leak || kind == FindingKind::off_heap_growth ||
           kind == FindingKind::resource_leak;
  }
  bool is_about_live_blocks() const { return measure.starts_with("live_"); }
};

}  // namespace heapsoak
