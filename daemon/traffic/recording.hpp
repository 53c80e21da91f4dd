#pragma once

#include <map>

#include "traffic/logins.hpp"
#include "traffic/protocol.hpp"

namespace heapsoak::traffic {

// What "port.NAME" and "dir" stand for in one start of the program.
using Places = std::map<std::string, std::string>;

// A value that requests share, and that is not the same in each replay.
struct Variable {
  enum class Sort {
    port,
    place,    // whose name is its `prefix`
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
  std::vector<std::size_t> requests;  // that give or use it, in order; none for the port or a place

  bool is_given() const { return sort <= Sort::place; }
  bool is_made_up() const { return sort >= Sort::number; }
  // What a server has given out may be a key to it.
  bool may_be_token() const { return sort == Sort::carried && recorded.size() >= 16; }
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
  Duration pause{};  // until the next request of its connection, or else of the load
  Waits waits = Waits::for_reply;
  bool resets = false;                 // as it leaves
  int status = 0;                      // 0 if the server closed without a reply
  std::vector<std::size_t> variables;  // that it gives or uses, but for those that the load was given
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

// What the load was given.
struct Given {
  int port = 0;
  Places places;
  Secrets secrets;  // which must not get into the name of a step
};

Recording read_recording(const std::vector<Wire>& wires, const Given& given, std::size_t most_requests);

}  // namespace heapsoak::traffic
