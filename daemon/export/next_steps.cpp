#include "export/next_steps.hpp"

#include <fmt/format.h>

#include "config/masking.hpp"
#include "config/shell_words.hpp"
#include "export/kinds/run_again.hpp"

namespace heapsoak::wording {
namespace {

// In the order of NextStep.
constexpr std::array<std::string_view, 5> purposes_of_steps{
    "learn why, and at which line", "learn whether its blocks are lost or what holds them",
    "name the line of script", "name the line whose blocks pin the memory",
    "find and test the allocator and settings that hold least"};

// Empty, or with a space after it.
std::string allocator_flag(const std::string& flag, const CellRecord& cell) {
  if (!cell.workload.traits.is_only_watched) return join_shell_words({flag, cell.allocator.name}) + ' ';
  std::vector<std::string> words;
  if (!cell.allocator.base.empty()) words = {flag, cell.allocator.base};
  for (const auto& [name, value] : masked_settings(cell.allocator.env))
    words.insert(words.end(), {"--env", fmt::format("{}={}", name, value)});
  return words.empty() ? "" : join_shell_words(words) + ' ';
}

}  // namespace

std::string next_step(NextStep step, const CellResult& cell) {
  const WorkloadPlan& workload = cell.record.workload;
  const bool tunes = step == NextStep::tune;
  if (workload.has_linear_memory()) return "Try another build.";
  return fmt::format(
      "To {}, {}: heapsoak {} {}{}", purposes_of_steps.at(static_cast<std::size_t>(step)),
      workload.traits.is_only_watched ? "run a copy on a staging machine, with your own load and arguments"
                                      : "run",
      tunes ? "tune" : "explain", allocator_flag(tunes ? "--from" : "--allocators", cell.record),
      arguments_to_run_again(cell));
}

std::vector<std::string> advice(const Finding& finding, const CellResult& cell) {
  std::vector<std::string> lines;
  if (!finding.advice.empty()) lines.push_back(finding.advice);
  for (const NextStep step : finding.next_steps) lines.push_back(next_step(step, cell));
  return lines;
}

std::vector<std::string> notes_with_steps(const CellResult& cell) {
  std::vector<std::string> lines = cell.notes;
  for (const NextStep step : cell.next_steps) lines.push_back(next_step(step, cell));
  return lines;
}

}  // namespace heapsoak::wording
