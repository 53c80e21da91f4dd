#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include "base/files.hpp"

namespace heapsoak {

// Tells systemd how the daemon is doing, over the socket that NOTIFY_SOCKET names. Without one it is silent.
class ServiceManager {
 public:
  // Takes its variables out of the environment, so that no soaked program speaks for the daemon.
  ServiceManager();

  // As "READY=1".
  void tell(std::string_view state) const;

 private:
  Descriptor socket_;
  sockaddr_un address_{.sun_family = AF_UNIX};
  std::size_t address_bytes_ = 0;
};

}  // namespace heapsoak
