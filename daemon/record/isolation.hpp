#pragma once

#include "record/finding.hpp"

namespace heapsoak::isolate {

// What `isolate` has found in one workload. Of the load it holds only the names of steps.

// With its 95% interval.
struct Amount {
  double value = 0;
  double low = 0;
  double high = 0;
};

enum class Proof {
  holds,
  no_reproducer,  // the load grows with its step, but no short sequence was shown to
  rest_grows,     // the reproducer grows, but the load without it was not shown to be level
};

struct Cause {
  std::vector<std::string> steps;
  Proof proof = Proof::no_reproducer;
  std::optional<Amount> bytes_per_repeat;
  std::optional<Amount> count_per_repeat;  // of the isolation's resource
  std::int64_t repeats = 0;                // in the proof
  std::optional<bool> needs_new_values;
  std::optional<bool> needs_early_leave;
  Figure input_bytes;  // these two are of a module's inputs, before and after shrinking
  Figure shrunk_input_bytes;
  std::vector<std::string> frames;  // innermost first
  std::string held_by;
  std::string reproducer;                // in the run's folder
  std::vector<std::string> credentials;  // the variables that it needs
  bool has_unread_bytes = false;         // of a protocol in which no credential can be recognised

  bool is_confirmed() const { return proof == Proof::holds; }
};

enum class Outcome {
  level,            // these three are the soak's: it passes,
  undecided,        // is inconclusive,
  fails_otherwise,  // or fails without a leak
  undivided,        // its work has no steps that heapsoak could tell apart
  not_reproduced,
  by_itself,  // it grows without any work
  everywhere,
  not_known,
  isolated
};

inline constexpr std::array<std::string_view, 3> proof_names{"holds", "no_reproducer", "rest_grows"};
inline constexpr std::array<std::string_view, 9> isolation_outcome_names{
    "level",     "undecided",  "fails_otherwise", "undivided", "not_reproduced",
    "by_itself", "everywhere", "not_known",       "isolated"};

enum class StepKind { request, load, input };

inline constexpr std::array<std::string_view, 3> step_kind_names{"request", "load", "input"};

struct Isolation {
  std::string workload;
  std::string allocator;
  Outcome outcome = Outcome::not_known;
  StepKind step_kind = StepKind::request;
  Part resource = Part::none;
  std::vector<Cause> causes;
  std::vector<std::string> cleared;
  std::vector<std::string> bounded;  // steps that grow at first, and then stop
  // What the cleared steps may still gain, as a share of the growth that was found.
  std::optional<double> cleared_share;
  Figure recorded_requests;
  std::int64_t experiments = 0;
  std::vector<std::string> notes;
  bool is_interrupted = false;
};

using Isolations = std::vector<Isolation>;

}  // namespace heapsoak::isolate
