#include "analysis/checks/finding_sites.hpp"

namespace heapsoak {
namespace {

std::optional<SiteKind> kind_behind(const Finding& finding, const CellResult& result) {
  const ProcessState& state = result.record.process.state;
  if (finding.kind == FindingKind::leak) return SiteKind::heap;
  // A cell can be at its limit for another cause than what grows on the heap.
  if (finding.kind == FindingKind::memory_limit && !result.has(FindingKind::leak) &&
      2 * result.counts().live_bytes.value_or(0) > state.latest.resident_bytes.value_or(0))
    return SiteKind::heap;
  if (finding.resource == "descriptors") return SiteKind::descriptors;
  if (finding.part == "anonymous") return SiteKind::anonymous_mappings;
  if (finding.part == "shared") return SiteKind::other_mappings;
  if (finding.resource != "mappings" || !state.holdings.resources.contains("mappings")) return std::nullopt;
  const std::string& what = state.holdings.resources.at("mappings").pile_up.what;
  if (what == "thread stacks") return std::nullopt;
  return what == "anonymous mappings" ? SiteKind::anonymous_mappings : SiteKind::other_mappings;
}

}  // namespace

std::optional<std::vector<Site>> growing_sites(const CellRecord& cell, SiteKind kind) {
  std::optional<std::vector<Site>> sites =
      cell.counting != nullptr ? cell.counting->state.sites : std::nullopt;
  if (sites) std::erase_if(*sites, [&](const Site& site) { return site.kind != kind; });
  return sites;
}

void add_sites(CellResult& result) {
  if (result.record.counting == nullptr) return;
  for (Finding& finding : result.findings) {
    if (const std::optional<SiteKind> kind = kind_behind(finding, result))
      finding.sites = growing_sites(result.record, *kind);
  }
}

}  // namespace heapsoak
