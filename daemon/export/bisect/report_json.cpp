#include "export/bisect/wording.hpp"
#include "export/json_values.hpp"
#include "export/reports.hpp"

namespace heapsoak::bisect {
namespace {

using json_values::Json;
using json_values::known;

Json level_json(const std::optional<Level>& level, const Bisection& bisection) {
  if (!level || !bisection.fault) return nullptr;
  const double factor = unit_of(*bisection.fault).factor;
  return {{"value", level->value * factor}, {"low", level->low * factor}, {"high", level->high * factor}};
}

Json fault_json(const Bisection& bisection) {
  if (!bisection.fault) return nullptr;
  const Fault& fault = *bisection.fault;
  const Strand& strand =
      bisection.strands.at(bisection.culprits.empty() ? 0 : bisection.culprits.front().strand);
  return {{"workload", fault.workload},
          {"allocator", fault.allocator},
          {"kind", name_of(fault.kind)},
          {"part", known(std::string(name_of(fault.part)))},
          {"measure", known(fault.measure)},
          {"process", known(fault.process)},
          {"function", strand.keys.empty() ? Json() : Json(strand.keys.front().front())},
          {"unit", unit_of(fault).name}};
}

Json bisection_json(const Bisection& bisection) {
  Json json{{"outcome", name_of(bisection.outcome)},
            {"message", headline_of(bisection)},
            {"first_bad", bisection.outcome == Outcome::found ? Json(bisection.candidates.front()) : Json()},
            {"candidates", bisection.candidates},
            {"good", bisection.good},
            {"bad", bisection.bad},
            {"fault", fault_json(bisection)},
            {"culprits", Json::array()},
            {"steps", Json::array()},
            {"builds", bisection.builds},
            {"notes", remarks_on(bisection)}};
  for (const Culprit& each : distinct_culprits(bisection)) {
    json["culprits"].push_back({{"commits", each.commits},
                                {"subject", each.subject},
                                {"tested_against", each.before},
                                {"jump", level_json(each.jump, bisection)},
                                {"share", each.share},
                                {"frames", each.frames},
                                {"diff", known(each.diff)}});
  }
  for (const Step& each : bisection.steps) {
    json["steps"].push_back(
        {{"commit", each.commit},
         {"answer", name_of(each.answer)},
         {"seconds", each.seconds},
         {"measure", level_json(each.level, bisection)},
         {"untestable_because", each.answer == Answer::untestable ? known(each.trouble) : Json()},
         {"run", known(each.run)}});
  }
  return json;
}

}  // namespace
}  // namespace heapsoak::bisect

std::string heapsoak::render_json(const bisect::BisectResult& result) {
  json_values::Json json = json_values::Json::parse(heapsoak::render_json(result.run));
  json["bisection"] = bisect::bisection_json(result.bisection);
  return json_values::as_file(json);
}
