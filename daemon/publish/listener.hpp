#pragma once

#include "jobs/soak.hpp"
#include "publish/last_page.hpp"
#include "publish/page_maker.hpp"

namespace heapsoak {

// Pages, reports and profiles say much about the programs; metrics and health checks say little.
enum class Routes { all, metrics_and_health };

// Serves a soak's page, metrics and health at the plan's address, for as long as it runs.
class MetricsListener : public SoakObserver {
 public:
  MetricsListener(std::vector<std::string> allowed_hosts, Routes routes)
      : allowed_hosts_(std::move(allowed_hosts)), routes_(routes) {}

  void planned(EventLoop& loop, const Plan& plan) override;
  void started(Soak& soak, const RunRecord& run) override;
  void ended() override;
  // On the live pages that are open.
  void show_end(const RunResult& result);

 private:
  void respond(EventLoop& loop, const HttpRequest& request, const HttpReply& reply);
  void send_profile(EventLoop& loop, const HttpRequest& request, const HttpReply& reply);

  std::vector<std::string> allowed_hosts_;
  Routes routes_;
  std::optional<HttpServer> server_;
  std::map<std::string_view, PageMaker> makers_;  // by route
  LastPageReaders readers_;
  Soak* soak_ = nullptr;
  const RunRecord* run_ = nullptr;
};

}  // namespace heapsoak
