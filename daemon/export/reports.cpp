#include "export/reports.hpp"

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

void write_reports(const RunResult& result, const fs::path& folder) {
  for (const ReportFormat& format : formats) replace_file(folder / format.file, format.render(result));
}

}  // namespace heapsoak
