#include "traffic/loopback.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "base/error.hpp"

namespace heapsoak::traffic {
namespace {

constexpr int socket_flags = SOCK_CLOEXEC | SOCK_NONBLOCK;

sockaddr_in loopback_address(int port) {
  return {.sin_family = AF_INET,
          .sin_port = htons(static_cast<std::uint16_t>(port)),
          .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

Descriptor without_delay(int socket) {
  const int on = 1;
  if (socket >= 0) ::setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return Descriptor(socket);
}

}  // namespace

Descriptor listen_on_loopback(int& free_port) {
  Descriptor socket(::socket(AF_INET, SOCK_STREAM | socket_flags, 0));
  sockaddr_in address = loopback_address(0);
  socklen_t length = sizeof address;
  if (!socket || ::bind(socket.get(), reinterpret_cast<sockaddr*>(&address), length) != 0 ||
      ::listen(socket.get(), SOMAXCONN) != 0 ||
      ::getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &length) != 0)
    fail_errno("cannot listen on a loopback port, to record the load");
  free_port = ntohs(address.sin_port);
  return socket;
}

Descriptor connect_to_loopback(int port) {
  Descriptor socket = without_delay(::socket(AF_INET, SOCK_STREAM | socket_flags, 0));
  const sockaddr_in address = loopback_address(port);
  const bool is_under_way =
      socket && (::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 ||
                 errno == EINPROGRESS);
  return is_under_way ? std::move(socket) : Descriptor();
}

Descriptor accept_from(const Descriptor& listener) {
  return without_delay(::accept4(listener.get(), nullptr, nullptr, socket_flags));
}

void reset_connection(Descriptor& socket) {
  const linger at_once{.l_onoff = 1, .l_linger = 0};
  if (socket) ::setsockopt(socket.get(), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
  socket = {};
}

}  // namespace heapsoak::traffic
