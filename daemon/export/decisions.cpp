#include "export/decisions.hpp"

#include <fmt/format.h>

#include <set>

#include "base/text.hpp"

namespace heapsoak {
namespace {

std::string in_unit(std::optional<double> figure, Unit unit) {
  if (!figure) return "";
  const auto format = unit == Unit::bytes || unit == Unit::bytes_per_hour ? format_bytes
                      : unit == Unit::seconds                             ? format_seconds
                                                                          : format_number;
  return fmt::format("{}{}{}", *figure < 0 ? "-" : "", format(std::abs(*figure)),
                     unit == Unit::bytes_per_hour ? " an hour" : "");
}

}  // namespace

json_values::Json decisions_json(const CellResult& cell) {
  using json_values::known;
  json_values::Json list = json_values::Json::array();
  for (const Decision& decision : cell.decisions) {
    const Measurement& measurement = decision.measurement;
    list.push_back({{"claim", name_of(decision.rule->claim)},
                    {"process", known(decision.process)},
                    {"part", known(std::string(name_of(measurement.part)))},
                    {"rule", decision.rule->name},
                    {"outcome", name_of(decision.outcome)},
                    {"measured", known(measurement.measured)},
                    {"threshold", known(measurement.threshold)},
                    {"unit", known(std::string(name_of(measurement.unit)))}});
  }
  return list;
}

doc::Sheet decisions_table(const CellResult& cell) {
  wording::Table table{{"claim", "rule", "about", "outcome", "measured", "threshold"}};
  for (const Decision& decision : cell.decisions) {
    const Measurement& measurement = decision.measurement;
    const std::string_view part = name_of(measurement.part);
    table.push_back({std::string(name_of(decision.rule->claim)), std::string(decision.rule->name),
                     fmt::format("{}{}{}", wording::name(decision.process),
                                 decision.process.empty() || part.empty() ? "" : ": ", part),
                     std::string(name_of(decision.outcome)), in_unit(measurement.measured, measurement.unit),
                     in_unit(measurement.threshold, measurement.unit)});
  }
  return {table, "llllrr"};
}

std::string render_why(const RunResult& result) {
  std::string text;
  std::set<const Rule*> applied;
  for (const CellResult& cell : result.cells) {
    text += fmt::format("{}: {}\n{}", wording::cell_name(cell), name_of(cell.verdict),
                        doc::as_text({decisions_table(cell)}, 0));
    for (const Decision& decision : cell.decisions) applied.insert(decision.rule);
  }
  wording::Table questions{{"rule", "what it asks"}};
  for (const Rule* rule : applied)
    questions.push_back({std::string(rule->name), std::string(rule->question)});
  return printable(text + format_table(questions, "ll"));
}

}  // namespace heapsoak
