#include "runtimes/jvm/attach.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <sstream>

#include "base/namespaces.hpp"
#include "base/text.hpp"

namespace heapsoak::runtimes::jvm {

fs::path socket_of(pid_t jvm) {
  const pid_t inner_id = inner_id_of(jvm);
  if (inner_id == jvm || inner_id == 0) return fmt::format("/tmp/.java_pid{}", jvm);
  return root_of(jvm) / fmt::format("tmp/.java_pid{}", inner_id);
}

Command::Command(pid_t jvm, const std::string& line)
    : socket_(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  socket_of(jvm).native().copy(address.sun_path, sizeof address.sun_path - 1);
  // The version, the operation, and its three arguments.
  const std::string request = fmt::format("1{0}jcmd{0}{1}{0}{0}{0}", '\0', line);
  ucred peer{};
  socklen_t size = sizeof peer;
  if (::connect(socket_.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 ||
      ::getsockopt(socket_.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || peer.pid != jvm ||
      ::send(socket_.get(), request.data(), request.size(), MSG_NOSIGNAL) != std::ssize(request))
    socket_ = {};
}

std::optional<std::string> Command::answer(Duration patience) {
  constexpr int milliseconds_within_answer = 50;
  std::array<char, 65536> buffer;
  auto wait = static_cast<int>(patience / std::chrono::milliseconds(1));
  for (pollfd ready{socket_.get(), POLLIN}; socket_ && ::poll(&ready, 1, wait) > 0;) {
    const ssize_t got = ::recv(socket_.get(), buffer.data(), buffer.size(), 0);
    if (got <= 0) socket_ = {};
    received_.append(buffer.data(), std::max<ssize_t>(got, 0));
    wait = std::max(wait, milliseconds_within_answer);
  }
  return !socket_ && received_.starts_with("0\n") ? std::optional(received_.substr(2)) : std::nullopt;
}

// A collector that leaves dead objects in place covers them with fillers.
Figure live_bytes_in(std::string_view histogram) {
  std::int64_t fillers = 0;
  for (const std::string& line : split(histogram, '\n')) {
    const bool is_total = line.starts_with("Total");
    if (!is_total && line.find("jdk.internal.vm.Filler") == std::string::npos) continue;
    std::string rank;
    std::int64_t objects = 0;
    std::int64_t bytes = 0;
    if (!(std::istringstream(line) >> rank >> objects >> bytes)) continue;
    if (is_total) return bytes - fillers;
    fillers += bytes;
  }
  return {};
}

}  // namespace heapsoak::runtimes::jvm
