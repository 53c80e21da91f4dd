#include "export/reports.hpp"

#include "base/paths.hpp"
#include "base/timestamp.hpp"
#include "export/heap_profile.hpp"

namespace heapsoak {

namespace {

void write_measurements(const RunResult& result, const fs::path& folder) {
  const auto has_samples = [](const CellResult& cell) { return !cell.record.process.samples.all().empty(); };
  if (std::ranges::any_of(result.cells, has_samples))
    replace_file(folder / "samples.csv", render_samples(result));
  for (const CellResult& cell : result.cells) {
    const CellRecord& record = cell.record;
    if (record.counting == nullptr || !record.counting->state.profile) continue;
    const ProcessState& state = record.counting->state;
    const Duration taken_at =
        from_seconds(parse_timestamp(record.run.started_at).value_or(0)) + Duration(state.latest.time_ns);
    const std::string stem =
        folder / "profiles" / file_stem_of_cell(record.workload.name, record.allocator.name);
    // If that fails, so does the writing, which says why.
    std::error_code ignored;
    fs::create_directory(folder / "profiles", ignored);
    replace_file(stem + ".pb.gz", render_pprof(*state.profile, taken_at));
    replace_file(stem + ".folded", render_folded(*state.profile));
  }
}

}  // namespace

void write_reports(const doc::Document& document, const std::string& json, const fs::path& folder) {
  replace_file(folder / "report.json", json);
  replace_file(folder / "report.html", doc::as_html(document));
  replace_file(folder / "report.md", doc::as_markdown(document));
  replace_file(folder / "junit.xml", render_junit(document.run, document.answer));
  // A comparison does not soak.
  if (document.run.record.job == JobKind::compare) return;
  replace_file(folder / "bencher.json", render_bencher(document.run));
  write_measurements(document.run, folder);
}

}  // namespace heapsoak
