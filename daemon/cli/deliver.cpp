#include "cli/deliver.hpp"

#include "base/text.hpp"
#include "export/compare/reports.hpp"
#include "export/explain/reports.hpp"
#include "export/reports.hpp"
#include "export/tune/reports.hpp"

namespace heapsoak::cli {
namespace {

void write_and_print(const auto& result, const fs::path& folder) {
  // The files come first, since standard output may be a pipe that nobody reads.
  std::optional<Error> unwritten;
  try {
    write_reports(result, folder);
  } catch (const Error& error) {
    unwritten = error;
  }
  std::fputs(render_text(result).c_str(), stdout);
  if (unwritten) fail("{}", unwritten->what());
  std::fputs(fmt::format("Results: {}\n", printable(folder.string())).c_str(), stdout);
}

}  // namespace

ExitStatus status_of(Verdict verdict) {
  if (verdict == Verdict::inconclusive) return ExitStatus::inconclusive;
  return verdict == Verdict::pass ? ExitStatus::pass : ExitStatus::fail;
}

ExitStatus deliver(const RunResult& result, const fs::path& folder) {
  write_and_print(result, folder);
  return status_of(result.verdict);
}

ExitStatus deliver(const explain::ExplainResult& result, const fs::path& folder) {
  write_and_print(result, folder);
  return status_of(result.run.verdict);
}

ExitStatus deliver(const tune::TuneResult& result, const fs::path& folder) {
  write_and_print(result, folder);
  return status_of(result.run.verdict);
}

ExitStatus deliver(const compare::CompareResult& result, const fs::path& folder) {
  write_and_print(result, folder);
  return status_of(result.run.verdict);
}

}  // namespace heapsoak::cli
