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

// A command of heapsoak's that takes a finding further. All but the last are `explain`.
enum class NextStep { learn_why, find_holder, name_script_line, name_pin, tune };

struct Finding {
  FindingKind kind = FindingKind::error;
  std::string message;
  std::string advice;
  std::vector<NextStep> next_steps;
  bool allowed = false;
  std::optional<double> growth_bytes_per_call;
  std::optional<double> growth_bytes_per_hour;
  std::optional<double> seconds_to_limit;
  std::vector<SizeForecast> forecast;  // from its present age to ten times that, or empty
  std::optional<double> slowdown_factor;
  std::string part;                       // of off_heap_growth, if it is known
  std::string resource;                   // of a resource_leak
  std::optional<double> growth_per_hour;  // of that resource
  std::vector<std::string> unaffected_allocators;
  std::string last_output;
  FailureScene scene;
  bool before_restart = false;             // an earlier process of the cell had it
  std::optional<std::vector<Site>> sites;  // unknown unless stacks were sampled for it
  // Of a budget or a regression:
  std::string measure;
  std::optional<double> value;
  std::optional<double> limit;
  std::optional<double> baseline_value;
  std::string baseline_run;
  bool is_advisory = false;  // its evidence is too weak to fail a run, so it is allowed
  std::optional<std::vector<CountSite>> count_sites;

  bool is_about_live_blocks() const { return measure.starts_with("live_"); }
};

}  // namespace heapsoak
