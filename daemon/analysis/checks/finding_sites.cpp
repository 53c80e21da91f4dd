#include "analysis/checks/finding_sites.hpp"

namespace heapsoak {
namespace {

// glibc maps a thread's stack unseen, and a coroutine's has a site.
std::optional<SiteKind> kind_behind_stacks(const CellRecord& cell) {
  const std::optional<std::vector<Site>> sites = growing_sites(cell, SiteKind::anonymous_mappings, "");
  return sites && !sites->empty() ? std::optional(SiteKind::anonymous_mappings) : std::nullopt;
}

std::optional<SiteKind> kind_behind(const Finding& finding, const CellResult& result) {
  const ProcessState& state = result.record.process.state;
  if (finding.kind == FindingKind::leak) return SiteKind::heap;
  // A cell can be at its limit for another cause than what grows on the heap.
  if (finding.kind == FindingKind::memory_limit && !result.has(FindingKind::leak) &&
      2 * result.counts().live_bytes.value_or(0) > state.latest.resident_bytes.value_or(0))
    return SiteKind::heap;
  if (finding.resource == Part::descriptors) return SiteKind::descriptors;
  if (finding.resource == Part::goroutines) return SiteKind::goroutines;
  if (finding.part == Part::runtime_heap && state.sites &&
      std::ranges::count(*state.sites, SiteKind::runtime_heap, &Site::kind) > 0)
    return SiteKind::runtime_heap;
  if (finding.part == Part::anonymous) return SiteKind::anonymous_mappings;
  if (finding.part == Part::stacks) return kind_behind_stacks(result.record);
  if (finding.part == Part::shared) return SiteKind::other_mappings;
  if (finding.resource != Part::mappings || !state.holdings.resources.contains("mappings"))
    return std::nullopt;
  const std::string& what = state.holdings.resources.at("mappings").pile_up.what;
  if (what == PileUp::thread_stacks) return kind_behind_stacks(result.record);
  return what == PileUp::anonymous_mappings ? SiteKind::anonymous_mappings : SiteKind::other_mappings;
}

// The sites' figures are estimates from samples, and the heap's are exact.
void fit_into_heap(std::vector<Site>& sites, std::span<const Sample> counts) {
  std::optional<std::int64_t> lowest;
  std::int64_t highest = 0;
  for (const Sample& sample : counts) {
    // A site's growth is reckoned from a little before the middle of the life.
    if (!sample.live_bytes || sample.age < counts.back().age / 5 * 2) continue;
    lowest = std::min(lowest.value_or(*sample.live_bytes), *sample.live_bytes);
    highest = std::max(highest, *sample.live_bytes);
  }
  // A run that was stored without their errors keeps the figures that it gave then.
  if (!lowest || highest == *lowest || sites.empty() || !sites.front().growth_error) return;
  for (const auto& [figure, most] :
       {std::pair{&Site::growth_bytes, highest - *lowest}, {&Site::live_bytes, highest}}) {
    double sum = 0;
    for (const Site& site : sites) sum += static_cast<double>(site.*figure);
    if (sum <= static_cast<double>(most)) continue;
    for (Site& site : sites)
      site.*figure =
          static_cast<std::int64_t>(static_cast<double>(site.*figure) * static_cast<double>(most) / sum);
  }
  for (Site& site : sites) site.growth_bytes = std::min(site.growth_bytes, site.live_bytes);
}

}  // namespace

std::optional<std::vector<Site>> growing_sites(const CellRecord& cell, SiteKind kind,
                                               const std::string& process) {
  const ProcessRecord* source = kind >= SiteKind::runtime_heap ? &cell.process : cell.counting;
  std::optional<std::vector<Site>> sites = source != nullptr ? source->state.sites : std::nullopt;
  if (sites)
    std::erase_if(*sites, [&](const Site& site) {
      return site.kind != kind || (!process.empty() && !site.process.empty() && site.process != process);
    });
  return sites;
}

void add_sites(CellResult& result) {
  for (Finding& finding : result.findings) {
    const std::optional<SiteKind> kind = kind_behind(finding, result);
    const bool has_own = finding.sites && !finding.sites->empty() && !finding.is_hidden_by_noise;
    const bool is_of_one_program =
        std::ranges::count(result.decisions, finding.process, &Decision::process) > 0;
    if (!kind || has_own || (result.record.counting == nullptr && kind < SiteKind::runtime_heap)) continue;
    finding.sites = growing_sites(result.record, *kind, is_of_one_program ? finding.process : "");
    if (finding.sites && finding.kind == FindingKind::leak)
      fit_into_heap(*finding.sites, result.record.counting->samples.all());
  }
}

}  // namespace heapsoak
