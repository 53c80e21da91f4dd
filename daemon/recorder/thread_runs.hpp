#pragma once

#include "trace/ledger.hpp"

namespace heapsoak::recorder {

// Threads that ran at the same moment alternate at nearly every request, and a replay would spend its time
// switching. This holds back a few requests of the other threads while one goes on. Each thread's order
// stays, and so does the order of all requests that share an address.
class ThreadRuns {
 public:
  static constexpr std::size_t most_requests = 4096;
  // So live bytes are never further than this from what they were.
  static constexpr std::uint64_t most_allocated_bytes = 256 * 1024;

  explicit ThreadRuns(trace::Ledger& ledger) : ledger_(ledger) {}

  [[gnu::always_inline]] void take(const trace::Request& request) {
    if (held_.empty() && request.thread == leader_) return ledger_.take(request);
    take_among_others(request);
  }
  [[gnu::always_inline]] void expect(std::uint64_t address) const { ledger_.expect(address); }
  void flush();

 private:
  [[gnu::noinline]] void take_among_others(trace::Request request);
  bool is_held_by_another(std::uint64_t address, std::uint64_t thread) const;

  trace::Ledger& ledger_;
  std::uint64_t leader_ = trace::any_thread;
  std::vector<trace::Request> held_;
  trace::AddressMap<std::uint64_t> holders_;
  // Since the first that is held.
  std::size_t requests_ = 0;
  std::uint64_t allocated_bytes_ = 0;
};

}  // namespace heapsoak::recorder
