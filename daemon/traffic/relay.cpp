#include "traffic/relay.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

#include "base/clock.hpp"
#include "traffic/loopback.hpp"

namespace heapsoak::traffic {
namespace {

bool would_block() { return errno == EAGAIN || errno == EINTR; }

// False if the connection is broken.
bool flush_to(const Descriptor& socket, std::string& unsent) {
  if (unsent.empty()) return true;
  const ssize_t sent = ::send(socket.get(), unsent.data(), unsent.size(), MSG_NOSIGNAL);
  if (sent > 0) unsent.erase(0, sent);
  return sent >= 0 || would_block();
}

bool has_failed(const Descriptor& socket) {
  int error = 0;
  socklen_t length = sizeof error;
  return ::getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &length) != 0 || error != 0;
}

}  // namespace

Relay::Relay(Limits limits) : limits_(limits), listener_(listen_on_loopback(port_)) {}

Relay::~Relay() { finish(); }

void Relay::start(int programs_port) {
  thread_ = std::thread([this, programs_port] { run(programs_port); });
}

std::vector<Wire> Relay::finish() {
  stop_.write = {};
  if (thread_.joinable()) thread_.join();
  links_.clear();
  listener_ = {};
  return std::exchange(wires_, {});
}

void Relay::run(int programs_port) {
  // A socket that has hung up would wake it without end, so one of which nothing is wanted is left out.
  const auto interest = [](const Descriptor& socket, const Flow& from, const Flow& to) {
    const int events =
        (from.unsent.empty() && !from.has_ended ? POLLIN : 0) | (to.unsent.empty() ? 0 : POLLOUT);
    return pollfd{events != 0 ? socket.get() : -1, static_cast<short>(events)};
  };
  for (std::vector<pollfd> states;;) {
    states = {{stop_.read.get(), POLLIN}, {listener_.get(), POLLIN}};
    for (const Link& link : links_)
      states.insert(states.end(),
                    {interest(link.client, link.up, link.down), interest(link.server, link.down, link.up)});
    ::poll(states.data(), states.size(), -1);
    auto state = states.begin() + 2;
    for (Link& link : links_) {
      if (state[0].revents != 0 || state[1].revents != 0) tend(link);
      state += 2;
    }
    std::erase_if(links_, [](const Link& link) { return !link.client; });
    if (states[0].revents != 0) return;
    if (states[1].revents != 0) admit(programs_port);
  }
}

void Relay::admit(int programs_port) {
  Link link{.client = accept_from(listener_)};
  // As when no descriptor is left.
  if (!link.client) return std::this_thread::sleep_for(std::chrono::milliseconds(1));
  link.server = connect_to_loopback(programs_port);
  if (!link.server) return reset_connection(link.client);
  count(sizeof(Wire), 1);
  if (!is_full_) {
    link.wire = wires_.size();
    wires_.push_back({.opened_at = monotonic_now()});
  }
  links_.push_back(std::move(link));
}

void Relay::tend(Link& link) {
  pass_up(link);
  // A client that leaves at once must be seen to, before the reply is.
  if (link.client) pass_up(link);
  if (link.client) pass_down(link);
  if (link.up.is_shut && link.down.is_shut) link.client = {};
}

void Relay::pass_up(Link& link) {
  Flow& flow = link.up;
  if (flow.unsent.empty() && !flow.has_ended) {
    std::array<char, 65536> buffer;
    const ssize_t got = ::recv(link.client.get(), buffer.data(), buffer.size(), 0);
    if (got < 0 && !would_block()) return break_off(link, Ending::client_reset);
    flow.has_ended = got == 0;
    if (flow.has_ended) note_end(link, Ending::client_closed);
    if (got > 0) {
      flow.unsent.assign(buffer.data(), got);
      count(got + sizeof(Stream::Chunk), 1);
      if (Wire* wire = wire_of(link)) wire->sent.append(flow.unsent, monotonic_now());
    }
  }
  if (!flush_to(link.server, flow.unsent)) return break_off(link, Ending::server_closed);
  if (flow.has_ended && flow.unsent.empty() && !std::exchange(flow.is_shut, true))
    ::shutdown(link.server.get(), SHUT_WR);
}

void Relay::pass_down(Link& link) {
  Flow& flow = link.down;
  std::array<char, 65536> buffer;
  ssize_t got = 0;
  if (flow.unsent.empty() && !flow.has_ended) {
    got = ::recv(link.server.get(), buffer.data(), buffer.size(), 0);
    if (got < 0 && !would_block()) return break_off(link, Ending::server_closed);
    flow.has_ended = got == 0;
    if (flow.has_ended) note_end(link, Ending::server_closed);
    if (got > 0) flow.unsent.assign(buffer.data(), got);
  }
  const Duration now = monotonic_now();
  // Only an answer tells a client that has gone from one that has said all, and listens.
  if (!flush_to(link.client, flow.unsent) || (got > 0 && link.up.has_ended && has_failed(link.client)))
    return break_off(link, Ending::client_reset);
  if (got > 0) {
    count(got + sizeof(Stream::Chunk), 0);
    if (Wire* wire = wire_of(link))
      wire->received.append({buffer.data(), static_cast<std::size_t>(got)}, now);
  }
  if (flow.has_ended && flow.unsent.empty() && !std::exchange(flow.is_shut, true))
    ::shutdown(link.client.get(), SHUT_WR);
}

void Relay::break_off(Link& link, Ending ending) {
  note_end(link, ending);
  reset_connection(link.client);
  reset_connection(link.server);
}

Wire* Relay::wire_of(const Link& link) { return link.wire && !is_full_ ? &wires_[*link.wire] : nullptr; }

void Relay::note_end(const Link& link, Ending ending) {
  Wire* wire = wire_of(link);
  if (wire == nullptr || wire->ending != Ending::cut) return;
  wire->ending = ending;
  wire->ended_at = monotonic_now();
}

void Relay::count(std::size_t bytes, std::size_t messages) {
  if (is_full_) return;
  bytes_ += bytes;
  messages_ += messages;
  if (bytes_ > limits_.bytes || messages_ > limits_.messages) is_full_ = true;
}

}  // namespace heapsoak::traffic
