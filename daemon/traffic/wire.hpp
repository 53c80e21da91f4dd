#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "base/units.hpp"

namespace heapsoak::traffic {

// What has passed one way on a connection.
struct Stream {
  struct Chunk {
    std::size_t end = 0;
    Duration time{};
  };

  std::string bytes;
  std::vector<Chunk> chunks;

  void append(std::string_view more, Duration time) {
    bytes += more;
    chunks.push_back({bytes.size(), time});
  }
  // When the byte at that place came.
  Duration time_of(std::size_t place) const {
    return std::ranges::upper_bound(chunks, place, {}, &Chunk::end)->time;
  }
};

enum class Ending { cut, client_closed, client_reset, server_closed };  // `cut` by the recording's end

// One connection, as the relay saw it.
struct Wire {
  Stream sent;
  Stream received;  // without what came after the client had gone
  Duration opened_at{};
  Duration ended_at{};  // for a client that went on listening, when it had said all
  Ending ending = Ending::cut;
};

}  // namespace heapsoak::traffic
