#include "export/isolate/wording.hpp"
#include "export/json_values.hpp"
#include "export/reports.hpp"

namespace heapsoak::isolate {
namespace {

using json_values::Json;
using json_values::known;

Json amount_json(const std::optional<Amount>& amount) {
  return amount ? Json{{"value", amount->value}, {"low", amount->low}, {"high", amount->high}} : Json();
}

Json cause_json(const Cause& cause) {
  return {{"steps", cause.steps},
          {"confirmed", cause.is_confirmed()},
          {"bytes_per_repeat", amount_json(cause.bytes_per_repeat)},
          {"count_per_repeat", amount_json(cause.count_per_repeat)},
          {"needs_new_values", cause.needs_new_values ? Json(*cause.needs_new_values) : Json()},
          {"needs_early_leave", cause.needs_early_leave ? Json(*cause.needs_early_leave) : Json()},
          {"shrunk_input_bytes", known(cause.shrunk_input_bytes)},
          {"frames", cause.frames},
          {"held_by", known(cause.held_by)},
          {"reproducer", known(cause.reproducer)},
          {"credentials", cause.credentials}};
}

Json isolation_json(const Isolation& each) {
  Json json{{"workload", each.workload},
            {"outcome", isolation_outcome_names.at(static_cast<std::size_t>(each.outcome))},
            {"message", headline_of(each)},
            {"interrupted", each.is_interrupted},
            {"resource", known(std::string(name_of(each.resource)))},
            {"causes", Json::array()},
            {"cleared", each.cleared},
            {"bounded", each.bounded},
            {"recorded_requests", known(each.recorded_requests)},
            {"experiments", each.experiments},
            {"notes", each.notes}};
  for (const Cause& cause : each.causes) json["causes"].push_back(cause_json(cause));
  return json;
}

}  // namespace
}  // namespace heapsoak::isolate

std::string heapsoak::render_json(const isolate::IsolateResult& result) {
  json_values::Json json = json_values::Json::parse(heapsoak::render_json(result.run));
  json["isolations"] = json_values::Json::array();
  for (const isolate::Isolation& each : result.isolations)
    json["isolations"].push_back(isolate::isolation_json(each));
  return json_values::as_file(json);
}
