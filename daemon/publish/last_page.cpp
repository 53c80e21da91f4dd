#include "publish/last_page.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <cerrno>

#include "base/clock.hpp"

namespace heapsoak {
namespace {

void send_until(const Descriptor& socket, std::string_view bytes, Duration deadline) {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(socket.get(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent < 0 && (errno != EAGAIN || monotonic_now() >= deadline)) return;
    bytes.remove_prefix(std::max<ssize_t>(sent, 0));
    pollfd room{socket.get(), POLLOUT};
    if (sent < 0) ::poll(&room, 1, 100);
  }
}

}  // namespace

void LastPageReaders::take(std::vector<Descriptor> sockets) {
  sockets_ = std::move(sockets);
  for (const Descriptor& socket : sockets_) {
    send_until(socket,
               "HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\nCache-Control: no-store\r\n"
               "X-Content-Type-Options: nosniff\r\nConnection: close\r\n\r\n",
               {});
  }
}

void LastPageReaders::send(std::string_view page) {
  const Duration deadline = monotonic_now() + std::chrono::seconds(3);
  for (const Descriptor& socket : std::exchange(sockets_, {})) send_until(socket, page, deadline);
}

}  // namespace heapsoak
