#include "base/text.hpp"
#include "export/json_values.hpp"
#include "export/reports.hpp"
#include "export/tune/paste.hpp"
#include "export/tune/wording.hpp"

namespace heapsoak::tune {
namespace {

using json_values::estimate_json;
using json_values::Json;
using json_values::known;

Json whole(std::optional<double> bytes) { return bytes ? Json(std::llround(*bytes)) : Json(); }

Json candidate_json(const Candidate& candidate, std::optional<double> resident, std::optional<double> peak,
                    std::optional<double> time_ratio) {
  return {{"allocator", candidate.allocator.name},
          {"base", known(candidate.allocator.base)},
          {"library", known(candidate.allocator.library.string())},
          {"env", candidate.allocator.env},
          {"purge_every_seconds", known(candidate.purge_every_seconds)},
          {"resident_bytes", whole(resident)},
          {"peak_resident_bytes", whole(peak)},
          {"time_ratio", known(time_ratio)}};
}

Json figures_json(const Tuning& tuning, const Figures& figures, std::optional<double> time_ratio) {
  Json json = candidate_json(tuning.candidates[figures.candidate], figures.resident_bytes.value,
                             figures.peak_resident_bytes, time_ratio);
  json.update({{"runs", figures.runs},
               {"resident_interval", figures.runs > 1 ? estimate_json(figures.resident_bytes) : Json()},
               {"container_peak_bytes", estimate_json(figures.container_peak_bytes)},
               {"wall_seconds", estimate_json(figures.wall_seconds)},
               {"cpu_seconds", estimate_json(figures.cpu_seconds)}});
  return json;
}

Json paste_json(const std::vector<PasteLine>& lines) {
  Json json = Json::object();
  for (const PasteLine& line : lines) json[lowercase(line.place)] = line.text;
  return json;
}

Json proof_json(const Answer& answer, const std::optional<Proof>& proof) {
  if (!proof) return nullptr;
  Json json = figures_json(answer.tuning, proof->own,
                           proof->time_ratio ? std::optional(proof->time_ratio->value) : std::nullopt);
  json.update({{"memory_ratio", estimate_json(proof->memory_ratio)},
               {"wall_ratio", estimate_json(proof->wall_ratio)},
               {"cpu_ratio", estimate_json(proof->cpu_ratio)},
               {"paste", paste_json(lines_to_paste(answer.tuning, proof->own.candidate, answer.workload))}});
  return json;
}

Json trade_off_json(const Answer& answer, const TradeOff& each) {
  Json json = each.proof ? proof_json(answer, each.proof)
                         : candidate_json(answer.tuning.candidates[each.candidate], {}, {}, each.time_ratio);
  json.update(
      {{"size_ratio", each.size_ratio},
       {"runs", each.runs},
       {"ruling", each.proof ? Json(ruling_names.at(static_cast<std::size_t>(each.proof->ruling))) : Json()},
       {"paste", paste_json(lines_to_paste(answer.tuning, each.candidate, answer.workload))}});
  return json;
}

Json sizing_json(const std::optional<Sizing>& sizing) {
  if (!sizing) return nullptr;
  const auto if_given = [&](const Json& value) { return sizing->can_be_given() ? value : Json(); };
  return {{"usual_bytes", whole(sizing->usual_bytes)},
          {"peak_bytes", whole(sizing->peak_bytes)},
          {"request_bytes", if_given(sizing->request_bytes)},
          {"limit_bytes", if_given(sizing->limit_bytes)},
          {"proof", limit_proof_names.at(static_cast<std::size_t>(sizing->proof))},
          {"paste", if_given(paste_json(lines_to_paste(*sizing)))}};
}

Json trial_json(const Tuning& tuning, const Trial& trial) {
  const bool has_size = trial.failure.empty() || trial.reached_limit;
  Json json = candidate_json(tuning.candidates[trial.candidate],
                             has_size ? later_resident_bytes(trial) : std::nullopt, trial.peak_resident_bytes,
                             time_ratio_of(tuning, trial));
  json.update({{"stage", name_of(trial.stage)},
               {"round", trial.round},
               {"length", trial.length},
               {"seconds", trial.seconds},
               {"wall_seconds", known(trial.wall_seconds)},
               {"cpu_seconds", known(trial.cpu_seconds)},
               {"container_peak_bytes", whole(trial.container_peak_bytes)},
               {"limit_bytes", whole(trial.limit_bytes)},
               {"failure", known(trial.failure)}});
  return json;
}

Json answer_json(const Answer& answer) {
  const Tuning& tuning = answer.tuning;
  Json json{
      {"workload", tuning.workload},
      {"goal", name_of(tuning.aim.goal)},
      {"max_slowdown", tuning.aim.max_slowdown},
      {"max_growth", tuning.aim.max_growth},
      {"outcome", name_of(answer.outcome)},
      {"message", headline_of(answer)},
      {"interrupted", tuning.is_interrupted},
      {"unit", name_of(tuning.unit)},
      {"baseline", answer.before
                       ? figures_json(tuning, *answer.before,
                                      answer.before->wall_seconds ? std::optional(1.0) : std::nullopt)
                       : candidate_json(tuning.candidates[baseline], {}, {}, {})},
      {"recommendation", proof_json(answer, answer.recommendation)},
      {"same_allocator", proof_json(answer, answer.same_allocator)},
      {"best_so_far", answer.best_so_far ? figures_json(tuning, *answer.best_so_far, std::nullopt) : Json()},
      {"trade_offs", Json::array()},
      {"sizing", sizing_json(answer.sizing)},
      {"notes", remarks_on(answer)},
      {"trials", Json::array()}};
  for (const TradeOff& each : answer.trade_offs) json["trade_offs"].push_back(trade_off_json(answer, each));
  for (const Trial& trial : tuning.trials) json["trials"].push_back(trial_json(tuning, trial));
  return json;
}

}  // namespace
}  // namespace heapsoak::tune

std::string heapsoak::render_json(const tune::TuneResult& result) {
  using namespace tune;
  Json json = Json::parse(heapsoak::render_json(result.run));
  json["tunings"] = Json::array();
  for (const Answer& answer : result.answers) json["tunings"].push_back(answer_json(answer));
  return json_values::as_file(json);
}
