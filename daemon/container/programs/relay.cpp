// heapsoak-relay PORT: passes each connection to the socket that listens as descriptor 3 on to that port of
// loopback. With a keeper's channel as descriptor 4, that is the loopback of its container.
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <thread>

#include "container/keeper_protocol.hpp"

namespace heapsoak::container {
namespace {

constexpr int listener = 3;
constexpr int keeper_channel = 4;

struct Connection {
  explicit Connection(int accepted) : near(accepted) {}
  Connection(const Connection&) = delete;
  ~Connection() {
    ::close(near);
    ::close(far);
  }

  // Both peers get a reset, as one of them has given.
  void break_off() const {
    const linger at_once{1, 0};
    for (const int socket : {near, far}) {
      ::setsockopt(socket, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
      ::shutdown(socket, SHUT_RD);
    }
    is_broken = true;
  }

  int near;
  int far = -1;
  mutable std::atomic<bool> is_broken = false;
};

int far_socket(int family, bool leads_in) {
  static std::mutex asking;
  if (!leads_in) return ::socket(family, SOCK_STREAM, 0);
  const std::lock_guard guard(asking);
  return ask_for_descriptor(keeper_channel, {Ask::socket, {family, SOCK_STREAM, 0}});
}

int connect_to(std::uint16_t port, bool leads_in) {
  const auto attempt = [&](int family, auto address) {
    const int socket = far_socket(family, leads_in);
    if (::connect(socket, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0) return socket;
    ::close(socket);
    return -1;
  };
  const int socket = attempt(AF_INET, sockaddr_in{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}});
  return socket >= 0 ? socket : attempt(AF_INET6, sockaddr_in6{AF_INET6, htons(port), 0, in6addr_loopback});
}

void pass_on(const std::shared_ptr<Connection>& connection, int from, int to) {
  const int on = 1;
  ::setsockopt(to, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  std::array<char, 65536> buffer;
  ssize_t got = 0;
  while ((got = ::recv(from, buffer.data(), buffer.size(), 0)) > 0) {
    if (::send(to, buffer.data(), got, MSG_NOSIGNAL) != got) return connection->break_off();
  }
  if (got < 0) connection->break_off();
  if (!connection->is_broken) ::shutdown(to, SHUT_WR);
}

// False if there is no thread to be had.
bool in_background(auto work) try {
  std::thread(std::move(work)).detach();
  return true;
} catch (const std::system_error&) {
  return false;
}

void relay(const std::shared_ptr<Connection>& connection, std::uint16_t port, bool leads_in) {
  connection->far = connect_to(port, leads_in);
  if (connection->far < 0 ||
      !in_background([connection] { pass_on(connection, connection->far, connection->near); }))
    return connection->break_off();
  pass_on(connection, connection->near, connection->far);
}

[[noreturn]] void relay_to(std::uint16_t port) {
  const bool leads_in = ::fcntl(keeper_channel, F_GETFD) >= 0;
  rlimit descriptors{};
  ::getrlimit(RLIMIT_NOFILE, &descriptors);
  descriptors.rlim_cur = descriptors.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &descriptors);
  while (true) {
    const int accepted = ::accept(listener, nullptr, nullptr);
    if (accepted < 0) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
      continue;
    }
    in_background(
        [=, connection = std::make_shared<Connection>(accepted)] { relay(connection, port, leads_in); });
  }
}

}  // namespace
}  // namespace heapsoak::container

int main(int count, char** words) {
  if (count != 2) return 2;
  heapsoak::container::relay_to(std::atoi(words[1]));
}
