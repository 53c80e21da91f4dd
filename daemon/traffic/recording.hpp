#pragma once

#include "traffic/protocol.hpp"

namespace heapsoak::traffic {

// A value that requests share, and that is not the same in each replay.
struct Variable {
  enum class Sort {
    port,
    carried,  // from a reply
    number,   // these three the load has made up
    uuid,
    letters
  };

  Sort sort = Sort::port;
  std::string recorded;
  std::size_t producer = 0;  // the request in whose reply a carried one follows `anchor`
  std::string anchor;
  std::string prefix;
  std::int64_t low = 0;
  std::int64_t high = 0;
  std::size_t length = 0;  // after the prefix; 0 for a number that is not padded
  std::string alphabet;
  std::vector<std::size_t> requests;  // that give or use it, in order; none for the port

  bool is_made_up() const { return sort >= Sort::number; }
  // Then it ties its requests together, as a shared login does not.
  bool is_of_one_story() const { return requests.size() <= 64; }
};

struct Request {
  enum class Waits { for_reply, not_at_all, half_closed, briefly };  // `briefly`: it leaves early

  const Protocol* protocol = nullptr;
  std::size_t connection = 0;
  std::size_t step = 0;
  std::vector<Part> parts;
  Duration began{};
  Duration ended{};
  Waits waits = Waits::for_reply;
  bool resets = false;                 // as it leaves
  int status = 0;                      // 0 if the server closed without a reply
  std::vector<std::size_t> variables;  // that it gives or uses, but for the port
};

// What a load has asked of a program. It is never stored.
struct Recording {
  std::vector<Request> requests;  // in the order in which they began
  std::vector<std::vector<std::size_t>> connections;
  std::vector<std::string> steps;
  std::vector<Variable> variables;
  std::size_t most_at_once = 1;
  std::size_t encrypted_connections = 0;  // which are left out
  Duration length{};
};

// `port` is the one that the load was given.
Recording read_recording(const std::vector<Wire>& wires, int port, std::size_t most_requests);

}  // namespace heapsoak::traffic
