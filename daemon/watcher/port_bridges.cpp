#include "watcher/port_bridges.hpp"

#include <netinet/in.h>
#include <sys/socket.h>
#include <algorithm>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "watcher/connections.hpp"

namespace heapsoak {

void PortBridges::bridge(int from, int to, bool leads_in) {
  const Descriptor listener = make_socket_in(leads_in ? nullptr : &container_, AF_INET, SOCK_STREAM, 0);
  if (!listener) return;
  sockaddr_in address{AF_INET, htons(from), {htonl(INADDR_LOOPBACK)}};
  if (::bind(listener.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 ||
      ::listen(listener.get(), SOMAXCONN) != 0)
    fail_errno("cannot listen on port {} for a container", from);
  const Descriptor channel = leads_in ? container_.make_channel() : Descriptor();
  Invocation relay{
      .program = relay_, .words = {relay_, std::to_string(to)}, .descriptors = {{3, listener.get()}}};
  if (channel) relay.descriptors[4] = channel.get();
  relays_.emplace_back(relay, KeptProcess::Output::inherited);
}

void PortBridges::tend() {
  using namespace std::chrono_literals;
  const Duration now = monotonic_now();
  if (waiting_.empty() || now < next_look_) return;
  if (!first_look_) first_look_ = now;
  next_look_ = now + std::clamp<Duration>((now - *first_look_) / 32, 10ms, 1s);
  const std::set<int> outside = served_ports(nullptr);
  const std::set<int> inside = served_ports(&container_);
  std::erase_if(waiting_, [&](const Ports& each) {
    const bool is_outside = outside.contains(each.outside);
    const bool is_inside = inside.contains(each.inside);
    if (is_inside && !is_outside) bridge(each.outside, each.inside, true);
    if (is_outside && !is_inside) bridge(each.inside, each.outside, false);
    return is_inside || is_outside;
  });
}

std::vector<pid_t> PortBridges::relays() const {
  std::vector<pid_t> all;
  std::ranges::transform(relays_, std::back_inserter(all), &KeptProcess::first);
  return all;
}

}  // namespace heapsoak
