#pragma once

#include <list>
#include <map>

#include "analysis/memory/known_share.hpp"
#include "analysis/memory/memory_series.hpp"
#include "analysis/trend/growth_limit.hpp"
#include "analysis/verdict/cases.hpp"
#include "runtimes/list.hpp"

namespace heapsoak {

// Whose memory is judged: that of all of a cell's processes, or of those that run one program.
struct Judged {
  enum class Scope {
    all,      // and no program is judged apart
    program,  // which is
    rest,     // what only the sum shows, beside those that are
  };

  Scope scope = Scope::all;
  ProcessGroup group;
  std::span<const Sample> samples;
  std::span<const Sample> counts;  // empty if it is not counted
};

// What is taken as a cell's size, and what a finding calls that and the allocator's part of it.
struct Gauge {
  MemorySeries (*series)(std::span<const Sample>, std::span<const Sample>);
  std::string_view size;
  std::string_view held;
  Grown grown;
};

// The evidence about one part of one subject.
struct Course {
  Part part = Part::none;
  std::string_view title;  // as "Live bytes"
  Series series;           // less what earlier rules have accounted for
  double least_growth = 0;
  TrendResult trend;
  std::optional<GrowthLimit> limit;
  bool is_settled = false;  // by a finding, an excuse or a doubt

  bool rises() const { return trend.trend == Trend::rising; }
  double length() const { return series.empty() ? 0 : series.back().time - series.front().time; }
  bool is_of_bytes() const { return part < Part::descriptors; }
  // Its growth over its length, beside the least that counts.
  Measurement growth(std::optional<double> slope) const;
  Measurement growth() const { return growth(trend.slope); }
};

// What keeps rising, for a finding.
struct Rising {
  FindingKind kind;
  GrowthFigures figures;
  const Series& series;
  std::optional<double> slope;
  std::optional<double> most_further_bytes;  // that it can add to the resident size, if that is known
  Figure own_limit;                          // that a runtime sets on it
};

// One subject over one stretch of its life. A rule that finds or excuses growth takes that amount out of
// `rest`, and the rules after it judge what is left.
struct MemoryCase : Ruling {
  MemoryCase(const CellRecord& record, TrendJudgement& result, Judged whose, const Gauge& by);

  TrendJudgement& trends;
  Judged subject;
  const runtimes::KnownRuntime* runtime;  // null if it has none
  const Gauge& gauge;
  MemorySeries measured;
  struct {
    Series resident, held, outside;
  } rest;
  std::optional<double> ages_per_second;
  double size = 0;          // the usual resident size
  double least_growth = 0;  // `min_growth` of that
  TrendResult resident;
  std::list<Course> courses;
  std::map<Part, KnownShare> known_shares;

  double cell_bytes = 0;          // what counts against the limit now, with all other processes
  bool is_below_ceiling = false;  // then the ceiling explains what would be a finding or a doubt
  bool blocks_creep = false;
  bool has_garbage_in_malloc = false;  // then what the allocator holds is out of `rest.resident`

  bool has_parts() const { return subject.scope != Judged::Scope::rest; }
  bool is_whole() const { return subject.scope != Judged::Scope::program; }
  bool is_counted() const { return cell.counting != nullptr || !measured.live.empty(); }
  bool has_calls() const { return cell.workload.has_calls(); }
  bool has_own_heap() const { return runtime != nullptr && runtime->has_own_heap(); }
  double laxity() const { return has_calls() ? 1 : threshold::laxity_for_programs; }
  // Frees, since a cache that fills is all allocations.
  std::span<const Point> work() const { return has_calls() ? std::span<const Point>() : measured.frees; }

  // Null unless known sites have been excused for some of that part.
  const KnownShare* excused_share(Part part) const;
  // The series without their changes, and the least growth that can be told from those.
  Series less_known(Part part, const Series& series) const;
  double least_beside_known(Part part, double least) const;

  // Parts of the resident size are all held to `min_growth` of the whole.
  TrendResult detect(const Series& series, double least_bytes) const;
  Course& follow(Part part, std::string_view title, Series series, double least_bytes);
  Course& follow(Course course, std::span<const Point> lows = {});
  // Null if no rule has followed that part.
  Course* course_of(Part part);
  // Takes the part's changes out of the rest of the resident size.
  void account_for(const Series& part);

  // Null if it has turned out to be no finding.
  Finding* report(Course& course, const Rising& rising);
  // `more_ages` are those that could settle it.
  void doubt_about(Course& course, std::string text, std::optional<double> more_ages,
                   const Measurement& measurement);
  // A doubt if the detector has one, and otherwise a pass.
  void leave_to_detector(Course& course);

  std::optional<double> per_hour(std::optional<double> per_age) const;
  // Of the stretch that the trend's slope was fitted to, or else of the whole series.
  GrowthFigures figures_of(Grown what, const Series& series, const TrendResult& trend,
                           GrowthCause cause = GrowthCause::none) const;
  std::string length_of(const Series& series) const;
  // "from 1.00 MiB to 2.00 MiB in 10.0 s"
  std::string span_of(const Series& series) const;
  // With the program's name, where the cell has several.
  std::string about_subject(std::string sentence) const;

 private:
  bool is_explained_by_ceiling(const Course& course, const Measurement& measurement);
};

}  // namespace heapsoak
