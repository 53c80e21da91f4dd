#include "export/explain/wording.hpp"
#include "export/json_values.hpp"
#include "export/reports.hpp"

namespace heapsoak::explain {
namespace {

using json_values::Json;
using json_values::known;

Json explanation_json(const Explanation& each, const CellResult* cell) {
  Json json{{"workload", each.workload},
            {"allocator", each.allocator},
            {"message", headline_of(each, cell)},
            {"interrupted", each.is_interrupted},
            {"seconds", each.seconds},
            {"live_blocks", known(each.live_blocks)},
            {"live_bytes", known(each.live_bytes)},
            {"lost_bytes", known(each.lost_bytes)},
            {"census_bytes", known(each.census_bytes)},
            {"waste_bytes", known(each.waste_bytes)},
            {"purgeable_bytes", known(each.purgeable_bytes)},
            {"pins", Json::array()},
            {"holes", Json::array()},
            {"leaks", Json::array()},
            {"notes", each.notes}};
  for (const Pin& pin : each.pins) {
    json["pins"].push_back({{"frames", pin.frames},
                            {"live_bytes", pin.live_bytes},
                            {"pinned_bytes", pin.pinned_bytes},
                            {"mean_age_seconds", pin.mean_age_seconds},
                            {"confirmed", pin.confirmed},
                            {"undecided", pin.is_undecided},
                            {"saved_bytes", known(pin.saved_bytes())},
                            {"usual_resident_bytes", known(pin.usual_bytes)},
                            {"apart_resident_bytes", known(pin.apart_bytes)}});
  }
  for (const Hole& hole : each.holes)
    json["holes"].push_back({{"frames", hole.frames}, {"bytes", hole.bytes}});
  for (const Leak& leak : each.leaks) {
    json["leaks"].push_back({{"frames", leak.frames},
                             {"bytes", leak.growth_bytes},
                             {"live_bytes", leak.live_bytes},
                             {"lost_bytes", known(leak.lost_bytes)},
                             {"held_by", known(leak.held_by)},
                             {"source", leak.source}});
  }
  return json;
}

}  // namespace
}  // namespace heapsoak::explain

std::string heapsoak::render_json(const explain::ExplainResult& result) {
  using namespace explain;
  Json json = Json::parse(heapsoak::render_json(result.run));
  json["explanations"] = Json::array();
  for (const Explanation& each : result.explanations)
    json["explanations"].push_back(explanation_json(each, result.cell_of(each)));
  return json_values::as_file(json);
}
