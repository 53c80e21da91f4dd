#include "export/reports.hpp"

#include <csv.h>
#include <fmt/format.h>

#include "analysis/measures.hpp"
#include "base/timestamp.hpp"
#include "export/wording.hpp"
#include "record/sample_columns.hpp"

namespace heapsoak {
namespace {

// A spreadsheet takes what starts with one of these signs for a formula, even in quotes.
std::string text_cell(const std::string& name) {
  std::string plain = wording::name(name);
  if (plain.find_first_of("=+-@") == plain.find_first_not_of(' ')) plain.insert(0, "'");
  std::string quoted(::csv_write(nullptr, 0, plain.data(), plain.size()), '\0');
  ::csv_write(quoted.data(), quoted.size(), plain.data(), plain.size());
  return quoted;
}

// A module's live bytes are its twin's.
Figure figure_at(const CellRecord& cell, const Sample& sample, const FigureColumn& column) {
  return column.member == &Sample::live_bytes ? live_bytes_at(cell, sample.age) : sample.*column.member;
}

}  // namespace

std::string render_samples(const RunResult& result) {
  // Ticks mean nothing without their clock, and a column that no cell has is left out.
  std::vector<FigureColumn> columns;
  std::ranges::copy_if(figure_columns, std::back_inserter(columns), [&](const FigureColumn& column) {
    return !std::string_view(column.name).ends_with("_ticks") &&
           std::ranges::any_of(result.cells, [&](const CellResult& cell) {
             return std::ranges::any_of(cell.record.process.samples.all(), [&](const Sample& each) {
               return bool(figure_at(cell.record, each, column));
             });
           });
  });
  std::string text = "time,elapsed_seconds,workload,allocator,calls";
  for (const auto& column : columns) text += fmt::format(",{}", column.name);
  const double started = parse_timestamp(result.record.started_at).value_or(0);
  for (const CellResult& cell : result.cells) {
    const CellRecord& record = cell.record;
    const std::string names = text_cell(record.workload.name) + ',' + text_cell(record.allocator.name);
    for (const Sample& sample : record.process.samples.all()) {
      const double seconds = to_seconds(Duration(sample.time_ns));
      const auto moment = static_cast<std::time_t>(started) + sample.time_ns / 1'000'000'000;
      text += fmt::format("\n{:%FT%T}.{:03}Z,{:.3f},{},{}", fmt::gmtime(moment),
                          sample.time_ns / 1'000'000 % 1000, seconds, names,
                          record.workload.has_calls() ? fmt::to_string(sample.age) : "");
      for (const auto& column : columns) {
        const Figure figure = figure_at(record, sample, column);
        text += figure ? fmt::format(",{}", *figure) : ",";
      }
    }
  }
  return text + '\n';
}

}  // namespace heapsoak
