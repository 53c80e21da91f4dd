#include "publish/service_manager.hpp"

#include <cstdlib>

namespace heapsoak {
namespace {

std::string take_variable(const char* name) {
  const char* found = std::getenv(name);
  std::string value = found != nullptr ? found : "";
  ::unsetenv(name);
  return value;
}

}  // namespace

ServiceManager::ServiceManager() {
  std::string name = take_variable("NOTIFY_SOCKET");
  take_variable("WATCHDOG_USEC");
  take_variable("WATCHDOG_PID");
  if (name.empty() || name.size() >= sizeof address_.sun_path) return;
  // An abstract name.
  if (name.front() == '@') name.front() = '\0';
  address_bytes_ = offsetof(sockaddr_un, sun_path) + name.copy(address_.sun_path, name.size());
  socket_ = Descriptor(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
}

void ServiceManager::each_second() {
  if (daemon_ == nullptr) return;
  tell("WATCHDOG=1");
  if (daemon_->ready() && !std::exchange(has_told_ready_, true)) tell("READY=1");
}

void ServiceManager::tell(std::string_view state) const {
  if (!socket_) return;
  ::sendto(socket_.get(), state.data(), state.size(), MSG_NOSIGNAL,
           reinterpret_cast<const sockaddr*>(&address_), static_cast<socklen_t>(address_bytes_));
}

}  // namespace heapsoak
