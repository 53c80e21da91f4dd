#include "export/json_values.hpp"
#include "export/reports.hpp"

namespace heapsoak {

// Bencher's metric format. Its own measure `latency` is in nanoseconds, and what is unknown is left out.
std::string render_bencher(const RunResult& result) {
  json_values::Json benchmarks = json_values::Json::object();
  for (const CellResult& cell : result.cells) {
    const Measures& measures = cell.measures;
    const auto add = [&](const char* measure, std::optional<double> value, double scale = 1) {
      if (value)
        benchmarks[cell.record.workload.name + "/" + cell.record.allocator.name][measure] = {
            {"value", *value * scale}};
    };
    add("latency", measures.latency.p50, 1e9);
    add("latency-p99", measures.latency.p99, 1e9);
    add("allocations-per-call", measures.allocations_per_call);
    add("bytes-per-call", measures.bytes_per_call);
    add("resident-bytes", cell.record.process.state.latest.resident_bytes.number());
    add("peak-resident-bytes", measures.totals.peak_resident_bytes.number());
  }
  return json_values::as_file(benchmarks);
}

}  // namespace heapsoak
