#pragma once

#include <memory>
#include <vector>

#include "base/files.hpp"

namespace heapsoak {

// Pages of another process. It can write anything there, so no size or index in them may be trusted.
struct HandedPages {
  pid_t pid = 0;  // as the kernel tells it
  std::shared_ptr<void> address;
  std::size_t bytes = 0;
};

// Receives the pages that processes hand over to its token.
class Mailbox {
 public:
  // It listens in the network of that socket, which is an unbound one of Unix datagrams, or else in this one.
  explicit Mailbox(Descriptor socket = {});

  const std::string& token() const { return token_; }

  // Readable when pages wait. A process that finds a few waiting already waits too.
  int descriptor() const { return socket_.get(); }
  // Maps them with this protection.
  std::vector<HandedPages> take(int protection);

 private:
  std::string token_;
  Descriptor socket_;
};

}  // namespace heapsoak
