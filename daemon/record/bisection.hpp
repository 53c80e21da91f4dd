#pragma once

#include "record/finding.hpp"

namespace heapsoak::bisect {

// What `bisect` has seen so far. A search that is resumed needs nothing else.

// The truth lies from `low` to `high`.
struct Level {
  double value = 0;
  double low = 0;
  double high = 0;
};

// What is looked for at each commit. Its measure is a growth for each call or millisecond, or an excess over
// the good end, or else 1 where it shows.
struct Fault {
  std::string workload;
  std::string allocator;
  FindingKind kind = FindingKind::leak;
  Part part = Part::none;  // of growth
  std::string measure;     // of a regression or a budget; of a crash, how and where
  std::string process;
  bool has_calls = false;
  bool needs_profiler = false;  // its sites come from a second run
  bool is_in_script = false;    // and are those of its runtime's profiler

  // What the bad end has shown of itself. Lengths are in calls or milliseconds.
  std::int64_t full_length = 0;
  std::int64_t step_length = 0;
  double seconds_per_age = 0;
  double start_seconds = 0;
  double sampling_interval = 0;  // the bytes that one sampled stack stands for
  std::optional<double> replies_per_second;
  std::optional<double> served_bytes_per_second;
  std::optional<double> allocations_per_second;  // of the end that has fewer
  bool ends_by_itself = false;
  bool has_trouble = false;  // with its work, which then makes no other commit untestable

  bool is_growth() const { return kind <= FindingKind::growth; }
  bool is_excess() const { return kind == FindingKind::regression || kind == FindingKind::budget; }
  bool is_of_time() const {
    return is_excess() && (measure == "mean" || measure.starts_with("p5") || measure.starts_with("p9"));
  }
};

// The innermost functions of the user's own. Unlike their lines, they stay when code moves.
using SiteKey = std::vector<std::string>;
// Two leaks through the same helpers must still differ.
inline constexpr std::size_t functions_in_a_key = 5;

struct SiteShare {
  SiteKey key;
  std::vector<std::string> frames;
  Level share;
  std::string holder;  // of a script's objects
};

// The fault's measure in one soak.
struct Reading {
  std::optional<Level> total;
  std::optional<std::vector<SiteShare>> sites;
  double unlisted_share = 0;  // the most that any other site can have
};

enum class Answer { good, bad, unknown, untestable };

// One soak of a commit, or the attempt.
struct Step {
  std::string commit;
  std::string subject;
  std::int64_t position = 0;  // from 0 for the good end, with parents before their children
  double seconds = 0;
  std::int64_t length = 0;
  std::string run;  // its folder, within the bisection's
  bool was_built = false;
  bool is_clean = false;  // nothing that another commit's build has left was there
  bool has_failed_to_build = false;
  std::string trouble;  // a clause. With it the commit can be bad, and cannot be good.
  Reading reading;
  std::string in_turns_with;  // another commit
  // These two are of the first strand that has not been dropped.
  Answer answer = Answer::unknown;
  std::optional<Level> level;
};

// The share of a fault that one function or one holder has, and that may have a history of its own.
struct Strand {
  std::vector<SiteKey> keys;  // none if it is all of the fault
  double at_good = 0;
  double at_bad = 0;
  bool is_dropped = false;  // the good end has turned out to have it too, or it is part of another

  double rise() const { return at_bad - at_good; }
};

// A commit at which the fault has grown.
struct Culprit {
  std::vector<std::string> commits;  // the newest first; several if the others cannot be judged
  std::string subject;
  std::string before;  // the commit that it was tested against
  std::int64_t strand = 0;
  Level jump;
  double share = 0;  // of all strands
  std::int64_t turns = 0;
  std::vector<std::string> frames;
  std::string diff;
  bool diff_touches_site = false;
  std::vector<std::string> changed_loads;
  std::string ends_growth_at;          // a function, whose growth was about as large
  std::vector<std::string> near_site;  // those of several commits that change a function of the stack
};

enum class Outcome {
  found,
  range,    // commits that cannot be judged hide it
  gradual,  // no one commit has a clear share
  interrupted,
  out_of_time,
  undecided,  // these three are about the ends
  not_bad,
  not_good
};

inline constexpr std::array<std::string_view, 4> answer_names{"good", "bad", "unknown", "untestable"};
inline constexpr std::array<std::string_view, 8> bisection_outcome_names{
    "found", "range", "gradual", "interrupted", "out_of_time", "undecided", "not_bad", "not_good"};

constexpr std::string_view name_of(Answer answer) {
  return answer_names.at(static_cast<std::size_t>(answer));
}
constexpr std::string_view name_of(Outcome outcome) {
  return bisection_outcome_names.at(static_cast<std::size_t>(outcome));
}

struct Bisection {
  std::string good;
  std::string bad;
  std::int64_t commits = 0;  // after the good end
  std::string build;         // masked; empty if there is none
  std::string question;      // a digest of the config or the command
  Outcome outcome = Outcome::interrupted;
  std::string because;  // a clause, where the ends are at fault
  std::optional<Fault> fault;
  std::vector<Strand> strands;          // the largest first
  std::vector<Step> steps;              // the first two are of the bad end and the good one
  std::vector<Culprit> culprits;        // the first is the answer
  std::vector<std::string> candidates;  // for that, the newest first
  bool is_unfinished = false;
  bool needs_clean_builds = false;
  std::int64_t builds = 0;
  double seconds = 0;
  std::vector<std::string> borrowed;  // files of the user's tree
  std::vector<std::string> notes;
};

}  // namespace heapsoak::bisect
