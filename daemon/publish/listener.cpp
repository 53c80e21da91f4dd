#include "publish/listener.hpp"

#include <fmt/format.h>
#include "export/heap_profile.hpp"
#include "export/metrics.hpp"
#include "export/reports.hpp"
#include "net/url.hpp"

namespace heapsoak {
namespace {

constexpr std::string_view profile_path = "/debug/pprof/heap";
// Scrapers ask for this one by default. In Go too, it is the same profile.
constexpr std::string_view scrapers_profile_path = "/debug/pprof/allocs";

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
  if (routes_ == Routes::metrics_and_health && request.path != "/metrics")
    return reply(
        {.status = 404, .body = "With --metrics-only, the routes are /metrics, /-/healthy and /-/ready.\n"});
  if (request.path == "/" && request.query == "until=end") return reply({.is_held = true});
  if (request.path == profile_path || request.path == scrapers_profile_path)
    return send_profile(loop, request, reply);
  const auto* route = std::ranges::find(page_routes, request.path, &PageRoute::path);
  if (route == page_routes.end())
    return reply(
        {.status = 404,
         .body =
             "The routes are /, /metrics, /api/v1/report, /debug/pprof/heap, /debug/pprof/allocs, /-/healthy and /-/ready.\n"});
  makers_.try_emplace(route->path, loop, route->content_type, [this] { soak_->refresh(); })
      .first->second.ask(
          "", [this, route] { return route->render(soak_->result()); }, reply);
}

void MetricsListener::send_profile(EventLoop& loop, const HttpRequest& request, const HttpReply& reply) {
  const std::optional<std::string> workload = net::query_parameter(request.query, "workload");
  const std::optional<std::string> allocator = net::query_parameter(request.query, "allocator");
  std::vector<const ProcessRecord*> cells;
  for (const CellRecord& cell : cells_of(*run_)) {
    if (workload.value_or(cell.workload.name) == cell.workload.name &&
        allocator.value_or(cell.allocator.name) == cell.allocator.name)
      cells.push_back(cell.counting);
  }
  if (cells.empty()) return reply({.status = 404, .body = "No cell has this workload and allocator.\n"});
  if (cells.size() > 1)
    return reply(
        {.status = 400, .body = "Several cells fit. Choose one with ?workload=NAME&allocator=NAME.\n"});
  const ProcessRecord* counting = cells.front();
  if (counting == nullptr || !counting->state.sites)
    return reply({.status = 404, .body = "No stacks are sampled for this cell, or none have come yet.\n"});
  const auto render = [this, id = counting->id] {
    return std::vector{
        render_pprof(soak_->heap_profile_of(id), std::chrono::system_clock::now().time_since_epoch())};
  };
  makers_.try_emplace(profile_path, loop, "application/octet-stream", [] {})
      .first->second.ask(std::to_string(counting->id), render, reply);
}

void MetricsListener::show_end(const RunResult& result) {
  if (!readers_.empty()) readers_.send(render_html(result));
}

void MetricsListener::ended() {
  makers_.clear();
  if (server_) readers_.take(server_->release_held());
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
  run_ = &run;
  if (!server_) return;
  const ListenAddress& address = *run.plan->listen;
  if (!address.asked_for && server_->port() != address.port)
    log::warn(fmt::format("Port {} is taken, so this run uses port {}.", address.port, server_->port()));
  log::info(fmt::format("Metrics are at {}/metrics", server_->url()));
}

}  // namespace heapsoak
