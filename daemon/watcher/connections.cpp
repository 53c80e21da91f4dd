#include "watcher/connections.hpp"

#include <fmt/core.h>
#include <linux/inet_diag.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <array>
#include <cstring>
#include <fstream>
#include <iterator>
#include <set>
#include <sstream>
#include <vector>

#include "base/files.hpp"
#include "base/living_thread.hpp"

namespace heapsoak {
namespace {

// As in netinet/tcp.h, which cannot be included beside the kernel's header.
constexpr unsigned established = 1;
constexpr unsigned connecting = 2;

std::set<ino_t> sockets_of(std::span<const pid_t> processes) {
  std::set<ino_t> inodes;
  for (const pid_t pid : processes) {
    std::error_code gone;
    for (fs::directory_iterator entry(fmt::format("/proc/{}/fd", living_thread_of(pid)), gone);
         !gone && entry != fs::directory_iterator(); entry.increment(gone)) {
      struct stat file {};
      if (::stat(entry->path().c_str(), &file) == 0 && S_ISSOCK(file.st_mode)) inodes.insert(file.st_ino);
    }
  }
  return inodes;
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
void list_connections(std::uint8_t family, Take take) {
  const Descriptor link(::socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  struct Request {
    nlmsghdr header;
    inet_diag_req_v2 wanted;
  } const request{{sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST | NLM_F_DUMP},
                  {.sdiag_family = family,
                   .sdiag_protocol = IPPROTO_TCP,
                   .idiag_ext = 1 << (INET_DIAG_INFO - 1),
                   .idiag_states = 1 << established | 1 << connecting}};
  if (::send(link.get(), &request, sizeof request, 0) < 0) return;
  alignas(nlmsghdr) std::array<char, 32 * kib> buffer;
  for (ssize_t left = 0; (left = ::recv(link.get(), buffer.data(), buffer.size(), 0)) > 0;) {
    for (auto* message = reinterpret_cast<nlmsghdr*>(buffer.data()); NLMSG_OK(message, left);
         message = NLMSG_NEXT(message, left)) {
      if (message->nlmsg_type != SOCK_DIAG_BY_FAMILY) return;
      take(static_cast<inet_diag_msg*>(NLMSG_DATA(message))->idiag_inode, info_in(message));
    }
  }
}

}  // namespace

std::optional<Silence> silence_on_connections_of(std::span<const pid_t> processes) {
  const std::set<ino_t> own = sockets_of(processes);
  std::optional<Silence> silence;
  if (own.empty()) return silence;
  for (const std::uint8_t family : {AF_INET, AF_INET6}) {
    list_connections(family, [&](ino_t inode, const tcp_info& info) {
      if (!own.contains(inode)) return;
      if (!silence) silence = {Duration::max()};
      silence->length = std::min<Duration>(
          silence->length,
          std::chrono::milliseconds(std::min(info.tcpi_last_data_sent, info.tcpi_last_data_recv)));
      const bool spoke_last =
          info.tcpi_bytes_received == 0 || info.tcpi_last_data_sent < info.tcpi_last_data_recv;
      silence->awaits_answer |= info.tcpi_state == connecting || (info.tcpi_data_segs_out > 0 && spoke_last);
    });
  }
  return silence;
}

bool is_listening(pid_t process) {
  struct SocketList {
    const char* file;
    std::string_view listening;  // its fourth column then
    std::size_t inode_column;
    bool has_listeners_first;
  };
  const std::set<ino_t> own = sockets_of({&process, 1});
  if (own.empty()) return false;
  for (const SocketList& list :
       {SocketList{"tcp", "0A", 9, true}, {"tcp6", "0A", 9, true}, {"unix", "00010000", 6, false}}) {
    std::ifstream file(fmt::format("/proc/{}/net/{}", living_thread_of(process), list.file));
    std::string line;
    for (std::getline(file, line); std::getline(file, line);) {
      std::istringstream words(line);
      const std::vector<std::string> columns{std::istream_iterator<std::string>(words), {}};
      const bool listens = columns.size() > list.inode_column && columns[3] == list.listening;
      if (listens && own.contains(std::atoll(columns[list.inode_column].c_str()))) return true;
      if (!listens && list.has_listeners_first) break;
    }
  }
  return false;
}

}  // namespace heapsoak
