#pragma once

#include "analysis/result.hpp"

namespace heapsoak {

// Prometheus's text format. A figure that is not known has no series.
// In pieces, since it may be many megabytes.
std::vector<std::string> render_metrics(const RunResult& result);

// What a run that has ended leaves in a Pushgateway.
std::string render_night_metrics(const RunResult& result);

}  // namespace heapsoak
