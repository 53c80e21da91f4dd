#include "http/routes.hpp"

#include "export/metrics.hpp"
#include "export/reports.hpp"

namespace heapsoak {

HttpResponse respond(std::string_view path, Soak& soak) {
  if (path == "/-/healthy") return {.body = "healthy\n"};
  const RunawayBrake brake(soak.brake_subjects());
  if (path == "/") return {200, "text/html; charset=utf-8", render_live_html(soak.result())};
  if (path == "/metrics")
    return {200, "text/plain; version=0.0.4; charset=utf-8", render_metrics(soak.result())};
  if (path == "/api/v1/report") return {200, "application/json", render_json(soak.result())};
  if (path == "/-/ready")
    return soak.ready() ? HttpResponse{.body = "ready\n"}
                        : HttpResponse{.status = 503, .body = "not ready\n"};
  return {.status = 404, .body = "The routes are /, /metrics, /api/v1/report, /-/healthy and /-/ready.\n"};
}

}  // namespace heapsoak
