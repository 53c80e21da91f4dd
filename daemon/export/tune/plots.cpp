#include "export/tune/plots.hpp"

#include <fmt/format.h>

#include "analysis/tune/offers.hpp"
#include "export/plot_axis.hpp"
#include "export/tune/wording.hpp"

namespace heapsoak::tune {
namespace {

using page_parts::Axis;
using template_values::List;
using template_values::Object;
using template_values::text;

constexpr std::size_t colour_count = 7;

struct Dot {
  const Trial* trial = nullptr;
  double across = 0;
  double bytes = 0;
};

std::string percent_of(double place) { return fmt::format("{:.2f}", place); }

// Without a time, the trials stand in their order.
std::vector<Dot> dots_of(const Tuning& tuning, bool is_timed) {
  std::vector<Dot> dots;
  for (const Trial& trial : tuning.trials) {
    const std::optional<double> across =
        is_timed ? time_ratio_of(tuning, trial) : static_cast<double>(&trial - tuning.trials.data() + 1);
    const std::optional<double> bytes = later_resident_bytes(trial);
    if (trial.failure.empty() && across && bytes > 0) dots.push_back({&trial, *across, *bytes});
  }
  return dots;
}

std::string role_of(const Answer& answer, std::size_t candidate) {
  if (candidate == baseline) return "before";
  return answer.recommendation && answer.recommendation->own.candidate == candidate ? "after" : "other";
}

void add_scatter(const Answer& answer, List& plots) {
  const Tuning& tuning = answer.tuning;
  const bool is_timed = !dots_of(tuning, true).empty();
  const std::vector<Dot> dots = dots_of(tuning, is_timed);
  if (dots.empty()) return;
  const bool has_limit = is_timed && tuning.aim.goal == Goal::memory;
  const double limit = 1 + tuning.aim.max_slowdown;
  const auto [left, right] = std::ranges::minmax(dots, {}, &Dot::across);
  const auto [low, high] = std::ranges::minmax(dots, {}, &Dot::bytes);
  const Axis across(is_timed ? Axis::Scale::logarithmic : Axis::Scale::linear_from_zero, Axis::Unit::plain,
                    left.across, std::max(right.across, has_limit ? std::min(limit, 1.2) : 1));
  const Axis up(Axis::Scale::logarithmic, Axis::Unit::bytes, low.bytes, high.bytes);
  std::vector<std::string> allocators;
  List legend;
  List views;
  for (const Dot& dot : dots) {
    const Candidate& candidate = tuning.candidates[dot.trial->candidate];
    const std::size_t place = std::ranges::find(allocators, candidate.allocator.name) - allocators.begin();
    const std::string colour = std::to_string(place % colour_count);
    if (place == allocators.size()) {
      allocators.push_back(candidate.allocator.name);
      legend.emplace_back(
          Object{{"colour", colour}, {"mark", "dot other"}, {"label", text(candidate.allocator.name)}});
    }
    views.emplace_back(
        Object{{"x", percent_of(across.place_of(dot.across))},
               {"y", percent_of(up.place_of(dot.bytes))},
               {"colour", colour},
               {"role", role_of(answer, dot.trial->candidate)},
               {"label", text(fmt::format("{}: {}{}, in the {}", describe(candidate), format_bytes(dot.bytes),
                                          is_timed ? fmt::format(", time {:.2f}", dot.across) : "",
                                          name_of(dot.trial->stage)))}});
  }
  legend.emplace_back(Object{{"colour", "6"}, {"mark", "dot before"}, {"label", "as it stands"}});
  if (answer.recommendation)
    legend.emplace_back(Object{{"colour", "6"}, {"mark", "dot after"}, {"label", "recommended"}});
  const bool shows_limit = has_limit && across.place_of(limit) < 100;
  plots.emplace_back(
      Object{{"title", is_timed ? "Every trial's memory against its time" : "Every trial's memory"},
             {"across", is_timed ? "time, as a multiple of the baseline's"
                                 : "trials in their order; time was not judged"},
             {"columns",
              across.ticks([&](double value) { return fmt::format("{:.{}f}", value, is_timed ? 2 : 0); })},
             {"rows", up.ticks(format_bytes)},
             {"limit", text(shows_limit ? percent_of(across.place_of(limit)) : "")},
             {"dots", views},
             {"legend", legend}});
}

// The runs that its figures are from.
std::vector<const Trial*> last_runs_of(const Tuning& tuning, std::size_t candidate, std::size_t runs) {
  std::vector<const Trial*> trials;
  for (auto trial = tuning.trials.rbegin(); trial != tuning.trials.rend() && trials.size() < runs; ++trial) {
    if (trial->candidate == candidate && trial->course.size() > 1) trials.push_back(&*trial);
  }
  return trials;
}

void add_courses(const Answer& answer, List& plots) {
  if (!answer.before) return;
  std::vector<Figures> shown{*answer.before};
  for (const auto& [title, proof] : changes_in(answer)) shown.push_back(proof->own);
  if (answer.best_so_far) shown.push_back(*answer.best_so_far);
  ResidentAt most;
  for (const Figures& figures : shown) {
    for (const Trial* trial : last_runs_of(answer.tuning, figures.candidate, figures.runs))
      most = {std::max(most.seconds, trial->course.back().seconds),
              std::max(most.bytes, std::ranges::max(trial->course, {}, &ResidentAt::bytes).bytes)};
  }
  if (most.seconds <= 0 || most.bytes <= 0) return;
  const Axis across(Axis::Scale::linear_from_zero, Axis::Unit::plain, 0, most.seconds);
  const Axis up(Axis::Scale::linear_from_zero, Axis::Unit::bytes, 0, most.bytes);
  List lines;
  List legend;
  for (const Figures& figures : shown) {
    const std::string colour = std::array{"6", "2", "3"}.at(legend.size());
    const std::string dash = std::array{"solid", "dashed", "dotted"}.at(legend.size());
    legend.emplace_back(Object{{"colour", colour},
                               {"mark", "stroke " + dash},
                               {"label", text(describe(answer.tuning.candidates[figures.candidate]))}});
    for (const Trial* trial : last_runs_of(answer.tuning, figures.candidate, figures.runs)) {
      std::string points;
      for (const ResidentAt& point : trial->course)
        points +=
            fmt::format("{:.1f},{:.1f} ", across.place_of(point.seconds), 100 - up.place_of(point.bytes));
      lines.emplace_back(Object{{"colour", colour}, {"dash", dash}, {"points", points}});
    }
  }
  plots.emplace_back(
      Object{{"title", "Resident size over time, in each run"},
             {"across", "seconds"},
             {"columns", across.ticks([](double value) { return fmt::format("{:g}", value); })},
             {"rows", up.ticks(format_bytes)},
             {"curves", lines},
             {"legend", legend}});
}

}  // namespace

List plots_of(const Answer& answer) {
  List plots;
  add_scatter(answer, plots);
  add_courses(answer, plots);
  return plots;
}

}  // namespace heapsoak::tune
