#include "watcher/connections.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/inet_diag.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <unistd.h>
#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <iterator>
#include <set>
#include <sstream>
#include <vector>

#include "base/files.hpp"
#include "base/living_thread.hpp"
#include "base/proc.hpp"

namespace heapsoak {
namespace {

// As in netinet/tcp.h, which cannot be included beside the kernel's header.
constexpr unsigned established = 1;
constexpr unsigned connecting = 2;
constexpr unsigned listening = 10;
constexpr unsigned every_state = ~0U;

struct SocketList {
  const char* file;
  std::string_view listening;  // its fourth column then
  std::size_t inode_column;
  bool has_listeners_first;
};

constexpr SocketList unix_sockets{"unix", "00010000", 6, false};

std::int64_t place_of_reader(const fs::path& descriptor) {
  const std::string info =
      try_read_file(descriptor.parent_path().parent_path() / "fdinfo" / descriptor.filename()).value_or("");
  const auto field = [&](const char* name, int base) {
    return std::strtoll(std::string(proc_field(info, name).value_or("")).c_str(), nullptr, base);
  };
  return (field("flags", 8) & O_ACCMODE) == O_RDONLY ? field("pos", 10) : 0;
}

// One that has a name, since others can send only to such a one.
bool has_unix_datagram_socket(pid_t network, const std::set<ino_t>& own) {
  std::ifstream file(fmt::format("/proc/{}/net/unix", network));
  for (std::string line; std::getline(file, line);) {
    std::istringstream words(line);
    const std::vector<std::string> columns{std::istream_iterator<std::string>(words), {}};
    if (columns.size() > 7 && columns[4] == "0002" && own.contains(std::atoll(columns[6].c_str())))
      return true;
  }
  return false;
}

void add_openings(pid_t pid, Openings& openings) {
  std::error_code error;
  for (fs::directory_iterator entry(fmt::format("/proc/{}/fd", living_thread_of(pid)), error);
       !error && entry != fs::directory_iterator(); entry.increment(error)) {
    struct stat file {};
    if (::stat(entry->path().c_str(), &file) != 0) continue;
    if (S_ISSOCK(file.st_mode)) openings.sockets.insert(file.st_ino);
    if (S_ISSOCK(file.st_mode)) continue;
    if (S_ISREG(file.st_mode) && file.st_size > 0) openings.place_in_files += place_of_reader(entry->path());
    std::error_code closed;
    const fs::path target = fs::read_symlink(entry->path(), closed);
    openings.awaits_files |=
        (S_ISFIFO(file.st_mode) && target.is_absolute()) || target == "anon_inode:inotify";
  }
  openings.is_partial |= error == std::errc::permission_denied;
}

std::set<ino_t> sockets_of(std::span<const pid_t> processes) {
  Openings openings;
  for (const pid_t pid : processes) add_openings(pid, openings);
  return openings.sockets;
}

bool has_listener_in(const SocketList& list, pid_t process, const std::set<ino_t>& own) {
  std::ifstream file(fmt::format("/proc/{}/net/{}", living_thread_of(process), list.file));
  std::string line;
  for (std::getline(file, line); std::getline(file, line);) {
    std::istringstream words(line);
    const std::vector<std::string> columns{std::istream_iterator<std::string>(words), {}};
    const bool listens = columns.size() > list.inode_column && columns[3] == list.listening;
    if (listens && own.contains(std::atoll(columns[list.inode_column].c_str()))) return true;
    if (!listens && list.has_listeners_first) break;
  }
  return false;
}

tcp_info info_in(nlmsghdr* message) {
  tcp_info info{};
  auto* part = reinterpret_cast<rtattr*>(static_cast<inet_diag_msg*>(NLMSG_DATA(message)) + 1);
  for (auto left = static_cast<int>(NLMSG_PAYLOAD(message, sizeof(inet_diag_msg))); RTA_OK(part, left);
       part = RTA_NEXT(part, left)) {
    if (part->rta_type == INET_DIAG_INFO)
      std::memcpy(&info, RTA_DATA(part), std::min<std::size_t>(RTA_PAYLOAD(part), sizeof info));
  }
  return info;
}

template <typename Take>
void ask_for_sockets(const container::Container* network, std::uint8_t family, std::uint8_t protocol,
                     unsigned states, Take take) {
  const Descriptor link = make_socket_in(network, AF_NETLINK, SOCK_DGRAM, NETLINK_SOCK_DIAG);
  struct Request {
    nlmsghdr header;
    inet_diag_req_v2 wanted;
  } const request{{sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST | NLM_F_DUMP},
                  {.sdiag_family = family,
                   .sdiag_protocol = protocol,
                   .idiag_ext = 1 << (INET_DIAG_INFO - 1),
                   .idiag_states = states}};
  if (::send(link.get(), &request, sizeof request, 0) < 0) return;
  alignas(nlmsghdr) std::array<char, 32 * kib> buffer;
  for (ssize_t left = 0; (left = ::recv(link.get(), buffer.data(), buffer.size(), 0)) > 0;) {
    for (auto* message = reinterpret_cast<nlmsghdr*>(buffer.data()); NLMSG_OK(message, left);
         message = NLMSG_NEXT(message, left)) {
      if (message->nlmsg_type != SOCK_DIAG_BY_FAMILY) return;
      take(*static_cast<inet_diag_msg*>(NLMSG_DATA(message)), info_in(message));
    }
  }
}

}  // namespace

std::optional<Silence> silence_on_connections_of(std::span<const pid_t> processes) {
  const std::set<ino_t> own = sockets_of(processes);
  std::optional<Silence> silence;
  if (own.empty()) return silence;
  for (const std::uint8_t family : {AF_INET, AF_INET6}) {
    ask_for_sockets(nullptr, family, IPPROTO_TCP, 1 << established | 1 << connecting,
                    [&](const inet_diag_msg& socket, const tcp_info& info) {
                      if (!own.contains(socket.idiag_inode)) return;
                      if (!silence) silence = {Duration::max()};
                      silence->length = std::min<Duration>(
                          silence->length, std::chrono::milliseconds(
                                               std::min(info.tcpi_last_data_sent, info.tcpi_last_data_recv)));
                      const bool spoke_last = info.tcpi_bytes_received == 0 ||
                                              info.tcpi_last_data_sent < info.tcpi_last_data_recv;
                      silence->awaits_answer |=
                          info.tcpi_state == connecting || (info.tcpi_data_segs_out > 0 && spoke_last);
                    });
  }
  return silence;
}

Descriptor make_socket_in(const container::Container* network, int family, int type, int protocol) {
  return network != nullptr ? network->make_socket(family, type, protocol)
                            : Descriptor(::socket(family, type | SOCK_CLOEXEC, protocol));
}

std::set<int> served_ports(const container::Container* network) {
  std::set<int> ports;
  for (const std::uint8_t family : {AF_INET, AF_INET6}) {
    ask_for_sockets(
        network, family, IPPROTO_TCP, 1 << listening,
        [&](const inet_diag_msg& socket, const tcp_info&) { ports.insert(ntohs(socket.id.idiag_sport)); });
  }
  return ports;
}

Sockets list_sockets() {
  Sockets sockets;
  add_sockets(nullptr, sockets);
  return sockets;
}

void add_sockets(const container::Container* network, Sockets& sockets) {
  for (const std::uint8_t family : {AF_INET, AF_INET6}) {
    for (const std::uint8_t protocol : {IPPROTO_TCP, IPPROTO_UDP}) {
      ask_for_sockets(network, family, protocol, every_state,
                      [&](const inet_diag_msg& socket, const tcp_info&) {
                        (protocol == IPPROTO_TCP ? sockets.tcp : sockets.udp)
                            .push_back({socket.idiag_state == listening, ntohs(socket.id.idiag_sport),
                                        ntohs(socket.id.idiag_dport), socket.idiag_inode});
                      });
    }
  }
}

Openings openings_of(std::span<const ProcessStat> processes, pid_t network) {
  if (network == 0) network = ::getpid();
  Openings openings{.processes = processes.size()};
  std::error_code gone;
  const fs::path own_network = fs::read_symlink(fmt::format("/proc/{}/ns/net", network), gone);
  for (const ProcessStat& process : processes) {
    add_openings(process.pid, openings);
    const fs::path theirs = fs::read_symlink(fmt::format("/proc/{}/ns/net", process.pid), gone);
    openings.is_partial |= !gone && theirs != own_network;
  }
  openings.listens_on_unix_socket =
      !openings.sockets.empty() && has_listener_in(unix_sockets, network, openings.sockets);
  openings.takes_unix_datagrams = has_unix_datagram_socket(network, openings.sockets);
  return openings;
}

bool is_listening(pid_t process) {
  const std::set<ino_t> own = sockets_of({&process, 1});
  const std::array lists{SocketList{"tcp", "0A", 9, true}, SocketList{"tcp6", "0A", 9, true}, unix_sockets};
  return !own.empty() && std::ranges::any_of(lists, [&](const SocketList& list) {
    return has_listener_in(list, process, own);
  });
}

}  // namespace heapsoak
