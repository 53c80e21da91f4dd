#pragma once

namespace heapsoak {

// The watcher's end of base/host_protocol.hpp. It returns when the supervisor has gone.
void watch_host();

}  // namespace heapsoak
