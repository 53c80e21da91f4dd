#pragma once

#include "base/protocol.hpp"

// One process, heapsoak-watcher --each, looks at all of a host's services, in its own time. Each message in
// either direction is a header and then its bytes.
namespace heapsoak::protocol {

inline constexpr const char* host_flag = "--each";

// With a packed WatchOrder it begins to watch that. With no bytes it takes its last look.
struct HostOrder {
  std::int64_t seat = 0;
  std::int64_t longest_interval_ns = 0;  // between looks, while there is time for them
  std::int64_t bytes = 0;
};

// Of the kinds sample, group_sample, news and turn_done. After `torn_down` nothing more comes for the seat,
// and `ready` only says that the watcher is alive.
struct HostReply {
  std::int64_t seat = 0;
  ReplyHeader header;
};

}  // namespace heapsoak::protocol
