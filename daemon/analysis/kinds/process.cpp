#include "analysis/kinds/process.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace heapsoak {

std::string what_piles_up(const CellRecord& cell) {
  const std::optional<ProgramState>& program = cell.process.state.program;
  if (!program || program->piles.empty()) return "";
  std::vector<std::string> piles(program->piles.size());
  std::ranges::transform(program->piles, piles.begin(), [](const Pile& each) { return describe(each); });
  return fmt::format(" Over {} there came to be {}.", format_age(program->piles_span_ms), join(piles, "; "));
}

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
  return cell.workload.traits.is_read_from_outside && program && program->has_exited_cleanly &&
         !program->is_server;
}

}  // namespace heapsoak
