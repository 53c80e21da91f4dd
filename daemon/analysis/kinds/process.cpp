#include "analysis/kinds/process.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace heapsoak {
namespace {

std::string what_piles_up(const ProgramState& program) {
  std::vector<std::string> piles(program.piles.size());
  std::ranges::transform(program.piles, piles.begin(), [](const Pile& each) { return describe(each); });
  if (piles.empty()) return "";
  return fmt::format(" Over {} there came to be {}.",
                     format_seconds(static_cast<double>(program.piles_span_ms) / 1000), join(piles, "; "));
}

}  // namespace

std::string describe(const Pile& pile) {
  const auto size = [](std::int64_t bytes) { return format_bytes(static_cast<double>(bytes)); };
  const std::string sizes =
      size(pile.smallest_bytes) == size(pile.largest_bytes)
          ? size(pile.largest_bytes)
          : fmt::format("{} to {}", size(pile.smallest_bytes), size(pile.largest_bytes));
  return fmt::format("{} more {}, {}", format_count(pile.blocks),
                     pile.type.empty() ? fmt::format("block{} of {}", pile.blocks == 1 ? "" : "s", sizes)
                                       : fmt::format("`{}`", pile.type),
                     size(pile.bytes));
}

bool may_be_freed_at_exit(const CellRecord& cell, FindingKind kind) {
  if (kind != FindingKind::leak && kind != FindingKind::growth) return false;
  const std::optional<ProgramState>& program = cell.process.state.program;
  return cell.workload.traits.is_only_watched && program && program->has_exited_cleanly &&
         !program->is_server;
}

void amend_trends_from_outside(const CellRecord& cell, TrendJudgement& trends) {
  const std::optional<ProgramState>& program = cell.process.state.program;
  if (!cell.workload.traits.is_only_watched || !program) return;
  const auto leak = std::ranges::find(trends.findings, FindingKind::leak, &Finding::kind);
  const bool has_leak = leak != trends.findings.end();
  if (has_leak) leak->message += what_piles_up(*program);
  const auto is_in_doubt = [&](const Finding& each) { return may_be_freed_at_exit(cell, each.kind); };
  if (std::erase_if(trends.findings, is_in_doubt) == 0) return;
  trends.open_doubt = fmt::format(
      "{} rose until it exited, and whether it then freed its blocks cannot be seen from outside. `heapsoak exec` can tell.{}",
      has_leak ? "Live bytes" : "Its resident size", what_piles_up(*program));
  trends.doubts.push_back(trends.open_doubt);
  if (trends.findings.empty()) trends.memory = Trend::inconclusive;
}

void count_memory_kills(CellResult& result) {
  const CellRecord& cell = result.record;
  const std::int64_t kills = result.measures.totals.memory_kills;
  if (!cell.workload.traits.is_only_watched) return;
  const ProgramState program = cell.process.state.program.value_or(ProgramState{});
  const Duration since =
      std::chrono::milliseconds(cell.process.state.latest.age - program.last_memory_kill_ms);
  if (program.memory_kills > 0 && cell.run.remembers(since) && !result.has(FindingKind::memory_limit))
    result.findings.push_back(
        {.kind = FindingKind::memory_limit,
         .message = "One of its processes was killed by the kernel for want of memory."});
  const auto finding = std::ranges::find(result.findings, FindingKind::memory_limit, &Finding::kind);
  if (finding == result.findings.end()) return;
  finding->advice = fmt::format("Its limit is {}. If it rightly needs more, raise that of its cgroup.",
                                format_bytes(static_cast<double>(memory_limit_of(cell))));
  if (kills < 2) return;
  finding->message = fmt::format(
      "It is in a loop of kills for want of memory: the kernel has killed it {} times in {}.",
      format_count(kills), format_seconds(to_seconds(cell.run.elapsed_earlier + cell.run.elapsed)));
}

}  // namespace heapsoak
