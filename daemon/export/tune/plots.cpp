#include "export/tune/plots.hpp"

#include "analysis/tune/offers.hpp"
#include "export/json_values.hpp"
#include "export/tune/wording.hpp"

namespace heapsoak::tune {
namespace {

using json_values::Json;

// By the first candidate that has its allocator.
std::size_t colour_of(const Tuning& tuning, std::size_t candidate) {
  std::set<std::string> earlier;
  for (const Candidate& each : tuning.candidates) {
    if (each.allocator.name == tuning.candidates[candidate].allocator.name) break;
    earlier.insert(each.allocator.name);
  }
  return earlier.size();
}

// Without a time, the trials stand in their order.
Json scatter_of(const Answer& answer) {
  const Tuning& tuning = answer.tuning;
  const bool is_timed = std::ranges::any_of(
      tuning.trials, [&](const Trial& each) { return time_ratio_of(tuning, each).has_value(); });
  Json series = Json::object();
  for (const Trial& trial : tuning.trials) {
    const std::optional<double> across =
        is_timed ? time_ratio_of(tuning, trial) : static_cast<double>(&trial - tuning.trials.data() + 1);
    const std::optional<double> bytes = size_of(trial, tuning.aim.goal);
    if (!trial.failure.empty() || !across || !(bytes > 0)) continue;
    const bool is_chosen = answer.recommendation && answer.recommendation->own.candidate == trial.candidate;
    const std::string role = trial.candidate == baseline ? ", as it stands"
                             : is_chosen                 ? ", recommended"
                                                         : "";
    Json& dots = series[wording::name(tuning.candidates[trial.candidate].allocator.name) + role];
    dots["colour"] = colour_of(tuning, trial.candidate);
    dots["size"] = is_chosen ? 7 : trial.candidate == baseline ? 5 : 3;
    dots["points"].push_back({*across, *bytes});
  }
  const bool has_limit = is_timed && tuning.aim.lowers_size();
  return {{"across", is_timed ? "ratio" : "number"},
          {"limit", has_limit ? Json(1 + tuning.aim.max_slowdown) : Json()},
          {"series", series}};
}

Json courses_of(const Answer& answer) {
  const Tuning& tuning = answer.tuning;
  std::vector<Figures> shown;
  if (answer.before) shown.push_back(*answer.before);
  for (const auto& [title, proof] : changes_in(answer)) shown.push_back(proof->own);
  if (answer.best_so_far) shown.push_back(*answer.best_so_far);
  Json series = Json::object();
  for (const Figures& figures : shown) {
    Json runs = Json::array();
    // The last runs are those that its figures are from.
    for (auto trial = tuning.trials.rbegin(); trial != tuning.trials.rend() && runs.size() < figures.runs;
         ++trial) {
      if (trial->candidate != figures.candidate || trial->stage == Stage::limit || trial->course.size() < 2)
        continue;
      runs.emplace_back();
      for (const ResidentAt& point : trial->course) runs.back().push_back({point.seconds, point.bytes});
    }
    if (!runs.empty())
      series[wording::name(describe(tuning.candidates[figures.candidate]))] = {
          {"colour", colour_of(tuning, figures.candidate)}, {"runs", runs}};
  }
  return {{"series", series}};
}

}  // namespace

doc::Blocks plots_of(const Answer& answer) {
  doc::Blocks plots;
  for (const auto& [name, plot] :
       {std::pair<std::string, Json>{"trials", scatter_of(answer)}, {"courses", courses_of(answer)}}) {
    if (!plot.at("series").empty())
      plots.emplace_back(doc::Chart{name, "", name + answer.tuning.workload, plot.dump()});
  }
  return plots;
}

}  // namespace heapsoak::tune
