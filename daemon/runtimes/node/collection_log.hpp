#pragma once

#include <deque>
#include <map>
#include <string_view>

#include "runtimes/heap_gauge.hpp"

namespace heapsoak::runtimes::node {

// V8 always keeps the lines of its last two or three collections, to print when it runs out of memory. They
// can be read from outside. Many are missed, so they can prove growth, and never rule it out.
class CollectionLog {
 public:
  void look(const RuntimeProcess& process, Duration now);
  // Those lines in `text` that are of the isolate at that address.
  void take_lines(std::uintptr_t isolate, std::string_view text, Duration now);

  // Bytes a second, over the isolates in which each of the last few full collections has left more.
  double proven_growth(Duration now) const;

 private:
  struct FullCollection {
    Duration seen_at{};
    double left_bytes = 0;
  };
  struct Isolate {
    std::uintptr_t log = 0;  // a place in it
    double last_ms = 0;      // by its own clock
    std::deque<FullCollection> rising;
  };

  void search(const RuntimeProcess& process);

  std::map<std::uintptr_t, Isolate> isolates_;
  std::optional<Duration> first_look_;
  Duration next_search_{};
};

}  // namespace heapsoak::runtimes::node
