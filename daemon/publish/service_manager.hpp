#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include "jobs/soak.hpp"

namespace heapsoak {

// Tells systemd how the daemon is doing, over the socket that NOTIFY_SOCKET names. Without one it is silent.
class ServiceManager : public SoakObserver {
 public:
  // Takes its variables out of the environment, so that no soaked program speaks for the daemon.
  ServiceManager();

  void started(Soak& soak, const RunRecord& run) override { daemon_ = run.plan->serving ? &soak : nullptr; }
  void each_second() override;
  void requested(Request request) override { tell(request == Request::stop ? "STOPPING=1" : "RELOADING=1"); }
  void reloaded() override { has_told_ready_ = false; }

 private:
  void tell(std::string_view state) const;

  Soak* daemon_ = nullptr;
  bool has_told_ready_ = false;
  Descriptor socket_;
  sockaddr_un address_{.sun_family = AF_UNIX};
  std::size_t address_bytes_ = 0;
};

}  // namespace heapsoak
