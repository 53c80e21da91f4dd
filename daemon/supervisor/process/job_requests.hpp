#pragma once

#include <sys/eventfd.h>
#include <array>
#include <atomic>

#include "base/files.hpp"

namespace heapsoak {

enum class Request { stop, reload };

// How whoever runs a job asks things of it. A job that is given one that has been asked to stop ends at once.
class JobRequests {
 public:
  // It may be called from a signal handler, or from any thread.
  void make(Request request) {
    ++made_[static_cast<std::size_t>(request)];
    ::eventfd_write(news_.get(), 1);
  }

  unsigned count(Request request) const { return made_[static_cast<std::size_t>(request)]; }
  // It becomes readable at each request. One job at a time may wait for it.
  int descriptor() const { return news_.get(); }

 private:
  std::array<std::atomic<unsigned>, 2> made_{};
  Descriptor news_{::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
};

}  // namespace heapsoak
