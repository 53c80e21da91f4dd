#pragma once

#include <vector>

#include "base/files.hpp"

namespace heapsoak {

// The live pages that wait to show how a run ends. They outlast the server, since a run is judged after that.
class LastPageReaders {
 public:
  // Tells them that the soak has ended, by sending the start of their answer.
  void take(std::vector<Descriptor> sockets);
  bool empty() const { return sockets_.empty(); }
  // It waits a few seconds at most for all of them.
  void send(std::string_view page);

 private:
  std::vector<Descriptor> sockets_;
};

}  // namespace heapsoak
