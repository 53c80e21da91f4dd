#include "cli/deliver.hpp"

#include <unistd.h>

#include "base/text.hpp"
#include "export/bisect/wording.hpp"
#include "export/reports.hpp"

namespace heapsoak::cli {
namespace {

void disclose(const Plan& typed, RunResult& run) {
  for (CellResult& cell : run.cells) {
    const auto workload = std::ranges::find(typed.workloads, cell.record.workload.name, &WorkloadPlan::name);
    if (workload != typed.workloads.end()) cell.as_typed = &*workload;
  }
}

ExitStatus write_and_print(auto result, const fs::path& folder, const Plan* typed) {
  // The files come first, since standard output may be a pipe that nobody reads.
  std::optional<Error> unwritten;
  try {
    write_reports(document_of(result), render_json(result), folder);
  } catch (const Error& error) {
    unwritten = error;
  }
  // Anywhere else it may end up in a log that others read.
  if (typed != nullptr && ::isatty(STDOUT_FILENO) != 0) disclose(*typed, run_in(result));
  std::fputs(doc::as_text(document_of(result), doc::terminal_width()).c_str(), stdout);
  if (unwritten) fail("{}", unwritten->what());
  std::fputs(fmt::format("Results: {}\n", printable(folder.string())).c_str(), stdout);
  return status_of(run_in(result).verdict);
}

}  // namespace

ExitStatus status_of(Verdict verdict) {
  if (verdict == Verdict::inconclusive) return ExitStatus::inconclusive;
  return verdict == Verdict::pass ? ExitStatus::pass : ExitStatus::fail;
}

ExitStatus deliver(const RunResult& result, const fs::path& folder, const Plan* typed) {
  return write_and_print(result, folder, typed);
}

ExitStatus deliver(const explain::ExplainResult& result, const fs::path& folder, const Plan* typed) {
  return write_and_print(result, folder, typed);
}

ExitStatus deliver(const isolate::IsolateResult& result, const fs::path& folder, const Plan* typed) {
  return write_and_print(result, folder, typed);
}

ExitStatus deliver(const bisect::BisectResult& result, const fs::path& folder, const Plan* typed) {
  write_and_print(result, folder, typed);
  const bisect::Outcome outcome = result.bisection.outcome;
  if (outcome >= bisect::Outcome::not_bad) fail("{}", bisect::headline_of(result.bisection));
  return outcome == bisect::Outcome::found ? ExitStatus::pass : ExitStatus::inconclusive;
}

ExitStatus deliver(const tune::TuneResult& result, const fs::path& folder, const Plan* typed) {
  return write_and_print(result, folder, typed);
}

ExitStatus deliver(compare::CompareResult result, const fs::path& folder, const Plan* typed) {
  return write_and_print(std::move(result), folder, typed);
}

}  // namespace heapsoak::cli
