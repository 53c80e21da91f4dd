#pragma once

#include <sys/types.h>

#include <optional>
#include <set>
#include <span>

#include "base/descendants.hpp"
#include "base/units.hpp"
#include "container/container.hpp"

namespace heapsoak {

// What the kernel knows of some processes' TCP connections.
struct Silence {
  Duration length{};           // since any of them carried data
  bool awaits_answer = false;  // on one of them, these processes spoke last
};

// Nothing if they have no connection, or the kernel does not tell.
std::optional<Silence> silence_on_connections_of(std::span<const pid_t> processes);

struct InetSocket {
  bool is_listening = false;
  int port = 0;
  int peer_port = 0;
  ino_t inode = 0;  // 0 once it has been closed
};

struct Sockets {
  std::vector<InetSocket> tcp;  // with the connections that were closed in the last minute
  std::vector<InetSocket> udp;
};

// For these, null stands for heapsoak's own network.
Descriptor make_socket_in(const container::Container* network, int family, int type, int protocol);
void add_sockets(const container::Container* network, Sockets& sockets);
// On which something listens by TCP.
std::set<int> served_ports(const container::Container* network);

Sockets list_sockets();

// The ways in which work can come to some processes.
struct Openings {
  std::set<ino_t> sockets;
  std::size_t processes = 0;
  bool is_partial = false;    // one of them cannot be read, or has a network of its own
  bool awaits_files = false;  // on a named pipe, or by inotify
  bool listens_on_unix_socket = false;
  bool takes_unix_datagrams = false;
  std::int64_t place_in_files = 0;  // the sum over those that they only read
};

// In the network of that process, or else in heapsoak's.
Openings openings_of(std::span<const ProcessStat> processes, pid_t network = 0);

// Whether it waits for connections, by TCP or on a Unix socket, in whichever network namespace it is.
bool is_listening(pid_t process);

}  // namespace heapsoak
