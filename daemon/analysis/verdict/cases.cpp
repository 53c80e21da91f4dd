#include "analysis/verdict/cases.hpp"

#include <cmath>

namespace heapsoak {

void Ruling::decide(Outcome outcome, const Measurement& measurement) {
  Measurement& kept =
      judgement.decisions.emplace_back(Decision{rule, outcome, process, measurement}).measurement;
  // A fit to a level series leaves a trace of rounding.
  if (kept.unit == Unit::bytes && kept.measured) kept.measured = std::round(*kept.measured) + 0.0;
}

Finding& Ruling::fail(Finding finding, const Measurement& measurement) {
  decide(finding.is_advisory ? Outcome::note : Outcome::fail, measurement);
  if (finding.process.empty()) finding.process = process.empty() ? program_name_of(cell) : process;
  return judgement.findings.emplace_back(std::move(finding));
}

void Ruling::doubt(std::string text, const Measurement& measurement, std::optional<double> more_seconds) {
  decide(Outcome::inconclusive, measurement);
  judgement.doubts.push_back({rule->claim, std::move(text), more_seconds});
}

void Ruling::excuse(const Measurement& amount, std::string text) {
  decide(Outcome::excuse, amount);
  if (!text.empty()) judgement.notes.push_back(std::move(text));
}

void Ruling::note(std::string text, const Measurement& measurement) {
  decide(Outcome::note, measurement);
  judgement.notes.push_back(std::move(text));
}

}  // namespace heapsoak
