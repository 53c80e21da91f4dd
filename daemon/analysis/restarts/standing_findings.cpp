#include "analysis/restarts/standing_findings.hpp"

#include <fmt/core.h>

namespace heapsoak {
namespace {

constexpr Duration shortest_wait = std::chrono::seconds(2);

bool is_about_rising_memory(FindingKind kind) {
  return kind == FindingKind::leak || kind == FindingKind::fragmentation ||
         kind == FindingKind::off_heap_growth || kind == FindingKind::growth;
}

}  // namespace

TrendJudgement StandingFindings::settle(TrendJudgement fresh, Duration age, Duration window) {
  const std::vector<Finding> seen = std::exchange(fresh.findings, {});
  for (const Finding& finding : seen) entries_.try_emplace(finding.kind);
  if (fresh.memory == Trend::rising) fresh.memory = Trend::inconclusive;
  if (fresh.time == Trend::rising) fresh.time = Trend::inconclusive;
  for (auto& [kind, entry] : entries_) {
    const auto found = std::ranges::find(seen, kind, &Finding::kind);
    const std::optional<Finding> now = found != seen.end() ? std::optional(*found) : std::nullopt;
    if (now.has_value() != entry.standing.has_value())
      entry.disputed_since = entry.disputed_since.value_or(age);
    const Duration since = entry.disputed_since.value_or(age);
    if (now.has_value() == entry.standing.has_value() ||
        age - since >= std::max(shortest_wait, std::min(since / 2, window / 8))) {
      entry = {.standing = now};
    }
    if (entry.standing) {
      fresh.findings.push_back(*entry.standing);
      if (is_about_rising_memory(kind)) fresh.memory = Trend::rising;
      if (kind == FindingKind::slowdown) fresh.time = Trend::rising;
    } else if (now && kind != FindingKind::retention) {
      fresh.doubts.push_back(fmt::format("There are signs of {}, which have yet to last.", name_of(kind)));
    }
  }
  return fresh;
}

}  // namespace heapsoak
