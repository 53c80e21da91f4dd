#include "export/findings/next_steps.hpp"

#include <fmt/format.h>

#include "analysis/gate/profile.hpp"
#include "config/masking.hpp"
#include "config/shell_words.hpp"
#include "export/kinds/run_again.hpp"

namespace heapsoak::wording {
namespace {

// In the order of NextStep.
constexpr std::array<std::string_view, 6> purposes_of_steps{
    "learn why, and at which line",
    "learn whether its blocks are lost or held",
    "name the line, and what holds its objects",
    "name the line whose blocks pin the memory",
    "find and test the allocator and settings that hold least",
    "find the request, load or input that causes it"};

// Empty, or with a space after it.
std::string allocator_flag(const std::string& flag, const CellRecord& cell) {
  if (!cell.workload.traits.is_only_watched && cell.workload.traits.is_read_from_outside) return "";
  if (!cell.workload.traits.is_only_watched) return join_shell_words({flag, cell.allocator.name}) + ' ';
  std::vector<std::string> words;
  if (!cell.allocator.base.empty()) words = {flag, cell.allocator.base};
  for (const auto& [name, value] : masked_settings(cell.allocator.env))
    words.insert(words.end(), {"--env", fmt::format("{}={}", name, value)});
  return words.empty() ? "" : join_shell_words(words) + ' ';
}

doc::Verbatim bisect_step(const CellResult& cell, const Finding& finding) {
  const gate::CommitRange range = gate::commits_since_baseline(cell.record, finding).value();
  const bool is_built = is_built_in_place(cell.record.workload);
  return {fmt::format("To find which commit of {} brought it in, {}run", range.text(),
                      is_built ? "put your build command for BUILD, and " : ""),
          fmt::format("heapsoak bisect --good {} --bad {} {}{}{}", short_id(range.good), short_id(range.bad),
                      is_built ? "--build 'BUILD' " : "", allocator_flag("--allocators", cell.record),
                      arguments_to_run_again(cell)),
          true};
}

}  // namespace

doc::Verbatim next_step(NextStep step, const CellResult& cell, const Finding& finding) {
  if (step == NextStep::bisect) return bisect_step(cell, finding);
  const WorkloadPlan& workload = cell.record.workload;
  const bool tunes = step == NextStep::tune;
  return {fmt::format("To {}, run{}", purposes_of_steps.at(static_cast<std::size_t>(step)),
                      workload.traits.is_only_watched ? " a copy under your own load" : ""),
          fmt::format("heapsoak {} {}{}",
                      tunes                       ? "tune"
                      : step == NextStep::isolate ? "isolate"
                                                  : "explain",
                      allocator_flag(tunes ? "--from" : "--allocators", cell.record),
                      arguments_to_run_again(cell)),
          true};
}

std::vector<std::string> with_steps(std::vector<std::string> lines, std::span<const NextStep> steps,
                                    const CellResult& cell, const Finding& finding) {
  std::erase(lines, "");
  for (const NextStep step : steps) {
    const doc::Verbatim command = next_step(step, cell, finding);
    lines.push_back(fmt::format("{}: {}", command.caption, command.text));
  }
  return lines;
}

}  // namespace heapsoak::wording
