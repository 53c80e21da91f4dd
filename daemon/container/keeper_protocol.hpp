#pragma once

#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

// What is said to the first process of a container, over a socket of packets. Each request has one reply.
namespace heapsoak::container {

inline constexpr const char* door_folder = "/.heapsoak/door";
inline constexpr const char* door_name = "socket";
inline constexpr std::size_t longest_text = 128 << 10;

enum class Ask {
  root,     // the reply has a descriptor of that folder
  socket,   // of the container's network, from the three numbers of socket(2)
  channel,  // it takes a further socket to be asked on
  // The text has as many words as the first number says, and then NAME=VALUE, each with a NUL after it. The
  // descriptors are for the output and for EndNotices. The new process sends its id before the reply comes.
  start,
  signal,  // the numbers of kill(2)
};

struct Packet {
  struct Head {
    Ask ask = Ask::root;
    std::array<int, 3> numbers{};  // the first of a reply is an errno
  } head;
  std::string text;
  std::vector<int> descriptors;  // which the receiver must close
  pid_t sender = 0;              // by the receiver's ids
};

// A keeper writes one for each process that it has waited for, and closes the pipe once none is left.
struct EndNotice {
  std::int64_t peak_resident_bytes = 0;
  std::chrono::nanoseconds cpu_time{};
  int status = 0;
  pid_t pid = 0;  // as wait4(2) gives it: 0 if none has ended, and -1 if none is left
};

inline EndNotice reap_child() {
  EndNotice notice;
  rusage usage{};
  notice.pid = ::wait4(-1, &notice.status, WNOHANG | __WALL, &usage);
  notice.peak_resident_bytes = usage.ru_maxrss * 1024;
  for (const timeval& part : {usage.ru_utime, usage.ru_stime})
    notice.cpu_time += std::chrono::seconds(part.tv_sec) + std::chrono::microseconds(part.tv_usec);
  return notice;
}

struct alignas(cmsghdr) ControlRoom {
  std::array<char, CMSG_SPACE(sizeof(ucred)) + CMSG_SPACE(2 * sizeof(int))> bytes{};
};

inline bool send_packet(int socket, Packet packet) {
  std::array<iovec, 2> parts{{{&packet.head, sizeof packet.head}, {packet.text.data(), packet.text.size()}}};
  ControlRoom control;
  msghdr message{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
  if (const std::size_t size = packet.descriptors.size() * sizeof(int); size > 0) {
    message.msg_control = control.bytes.data();
    message.msg_controllen = CMSG_SPACE(size);
    cmsghdr* header = CMSG_FIRSTHDR(&message);
    *header = {.cmsg_len = CMSG_LEN(size), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    std::memcpy(CMSG_DATA(header), packet.descriptors.data(), size);
  }
  return ::sendmsg(socket, &message, MSG_NOSIGNAL) > 0;
}

// Nothing once the other end has gone.
inline std::optional<Packet> receive_packet(int socket, std::size_t room_for_text = 0) {
  Packet packet{.text = std::string(room_for_text, '\0')};
  std::array<iovec, 2> parts{{{&packet.head, sizeof packet.head}, {packet.text.data(), packet.text.size()}}};
  ControlRoom control;
  msghdr message{.msg_iov = parts.data(),
                 .msg_iovlen = parts.size(),
                 .msg_control = control.bytes.data(),
                 .msg_controllen = control.bytes.size()};
  ssize_t got = 0;
  while ((got = ::recvmsg(socket, &message, MSG_CMSG_CLOEXEC)) < 0 && errno == EINTR) continue;
  if (got < static_cast<ssize_t>(sizeof packet.head)) return std::nullopt;
  packet.text.resize(got - sizeof packet.head);
  for (cmsghdr* part = CMSG_FIRSTHDR(&message); part != nullptr; part = CMSG_NXTHDR(&message, part)) {
    if (part->cmsg_type == SCM_CREDENTIALS) std::memcpy(&packet.sender, CMSG_DATA(part), sizeof(pid_t));
    if (part->cmsg_type != SCM_RIGHTS) continue;
    packet.descriptors.resize((part->cmsg_len - CMSG_LEN(0)) / sizeof(int));
    std::memcpy(packet.descriptors.data(), CMSG_DATA(part), packet.descriptors.size() * sizeof(int));
  }
  return packet;
}

// -1 if it has not given one.
inline int ask_for_descriptor(int channel, Packet::Head request) {
  const std::optional<Packet> reply =
      send_packet(channel, {request}) ? receive_packet(channel) : std::nullopt;
  return reply && !reply->descriptors.empty() ? reply->descriptors.front() : -1;
}

}  // namespace heapsoak::container
