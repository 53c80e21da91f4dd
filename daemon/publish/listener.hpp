#pragma once

#include "jobs/soak.hpp"
#include "publish/http_server.hpp"

namespace heapsoak {

// Serves a soak's page, metrics and health at the plan's address, for as long as it runs.
class MetricsListener : public SoakObserver {
 public:
  explicit MetricsListener(std::vector<std::string> allowed_hosts)
      : allowed_hosts_(std::move(allowed_hosts)) {}

  void planned(EventLoop& loop, const Plan& plan) override;
  void started(Soak& soak, const RunRecord& run) override;
  void ended() override { server_.reset(); }

 private:
  std::vector<std::string> allowed_hosts_;
  std::optional<HttpServer> server_;
  Soak* soak_ = nullptr;
};

}  // namespace heapsoak
