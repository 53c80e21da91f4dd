#include "publish/listener.hpp"

#include <fmt/format.h>
#include "export/metrics.hpp"
#include "export/reports.hpp"

namespace heapsoak {
namespace {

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

}  // namespace

void MetricsListener::planned(EventLoop& loop, const Plan& plan) {
  if (!plan.listen) return;
  server_.emplace(loop, *plan.listen, !plan.serving, allowed_hosts_,
                  [this](std::string_view path) { return respond(path, *soak_); });
}

void MetricsListener::started(Soak& soak, const RunRecord& run) {
  soak_ = &soak;
  if (!server_) return;
  const ListenAddress& address = *run.plan->listen;
  if (!address.asked_for && server_->port() != address.port)
    log::warn(fmt::format("Port {} is taken, so this run uses port {}.", address.port, server_->port()));
  log::info(fmt::format("Metrics are at {}/metrics", server_->url()));
}

}  // namespace heapsoak
