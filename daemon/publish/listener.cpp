#include "publish/listener.hpp"

#include <fmt/format.h>
#include "export/metrics.hpp"
#include "export/reports.hpp"

namespace heapsoak {
namespace {

struct PageRoute {
  std::string_view path;
  const char* content_type;
  std::vector<std::string> (*render)(const RunResult&);
};

template <std::string (*render)(const RunResult&)>
std::vector<std::string> in_one_piece(const RunResult& result) {
  std::vector<std::string> pieces;
  pieces.push_back(render(result));
  return pieces;
}

constexpr std::array page_routes{
    PageRoute{"/", "text/html; charset=utf-8", in_one_piece<render_live_html>},
    PageRoute{"/metrics", "text/plain; version=0.0.4; charset=utf-8", render_metrics},
    PageRoute{"/api/v1/report", "application/json", in_one_piece<render_json>}};

}  // namespace

void MetricsListener::respond(EventLoop& loop, const HttpRequest& request, const HttpReply& reply) {
  if (request.path == "/-/healthy") return reply({.body = "healthy\n"});
  if (request.path == "/-/ready")
    return reply(soak_->ready() ? HttpResponse{.body = "ready\n"}
                                : HttpResponse{.status = 503, .body = "not ready\n"});
  const auto* route = std::ranges::find(page_routes, request.path, &PageRoute::path);
  if (route == page_routes.end())
    return reply(
        {.status = 404, .body = "The routes are /, /metrics, /api/v1/report, /-/healthy and /-/ready.\n"});
  makers_.try_emplace(route->path, loop, route->content_type, [this] { soak_->refresh(); })
      .first->second.ask(
          "", [this, route] { return route->render(soak_->result()); }, reply);
}

void MetricsListener::ended() {
  makers_.clear();
  server_.reset();
}

void MetricsListener::planned(EventLoop& loop, const Plan& plan) {
  if (!plan.listen) return;
  server_.emplace(
      loop, *plan.listen, !plan.serving, allowed_hosts_,
      [this, &loop](const HttpRequest& request, const HttpReply& reply) { respond(loop, request, reply); });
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
