#include "export/reports.hpp"

#include "base/paths.hpp"
#include "base/timestamp.hpp"
#include "export/heap_profile.hpp"

namespace heapsoak {
namespace {

struct ReportFormat {
  const char* file;
  std::string (*render)(const RunResult&);
};

constexpr std::array<ReportFormat, 5> formats{{
    {"report.json", render_json},
    {"report.html", render_html},
    {"report.md", render_markdown},
    {"junit.xml", render_junit},
    {"bencher.json", render_bencher},
}};

}  // namespace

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

void write_reports(const RunResult& result, const fs::path& folder) {
  for (const ReportFormat& format : formats) replace_file(folder / format.file, format.render(result));
  write_measurements(result, folder);
}

}  // namespace heapsoak
