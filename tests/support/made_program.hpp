#pragma once

#include <map>
#include <random>

#include "support/traces.hpp"

namespace heapsoak::test {

// The requests of an imagined program, whose threads free each other's blocks and whose addresses are soon
// reused, with what a trace of it must hold.
class MadeProgram {
 public:
  MadeProgram(std::uint64_t seed, std::size_t length, unsigned threads, unsigned size_bits) : random_(seed) {
    while (expected.size() < length) {
      const std::uint64_t thread = 1 + below(threads);
      if (below(50) == 0) milliseconds_ += below(2) == 0 ? 1 : below(1 << 20);
      if (below(200) == 0) {
        made.push_back({{.kind = trace::RequestKind::thread_end, .thread = thread}, milliseconds_});
        threads_.erase(thread);
      } else {
        request(thread, below(std::uint64_t{1} << below(size_bits + 1)));
      }
    }
  }

  struct Made {
    trace::Request request;
    std::uint64_t milliseconds;
  };

  std::vector<Made> made;
  std::vector<TracedRequest> expected;
  std::uint64_t live_bytes = 0;
  std::uint64_t peak_live_bytes = 0;
  std::uint64_t threads_seen = 0;

 private:
  std::uint64_t below(std::uint64_t limit) { return random_() % limit; }
  std::uint64_t any_address() { return 16 * (1 + below(600)); }

  void request(std::uint64_t thread, std::uint64_t size) {
    using enum trace::RequestKind;
    if (threads_.try_emplace(thread, threads_seen).second) ++threads_seen;
    trace::Request asked{.thread = thread, .address = any_address(), .size = size};
    TracedRequest traced{.thread = threads_[thread], .size = size, .milliseconds = milliseconds_};
    if (const auto old = live_.extract(asked.address)) {
      traced.block = old.mapped().block;
      live_bytes -= old.mapped().size;
      asked.kind = below(4) == 0 ? realloc : free;
      if (asked.kind == free) traced.size = old.mapped().size;
      if (asked.kind == realloc) asked.old_address = asked.address;
      if (const std::uint64_t moved = any_address(); asked.kind == realloc && !live_.contains(moved))
        asked.address = moved;
    } else {
      traced.block = blocks_++;
      asked.kind = std::array{malloc, malloc, calloc, aligned}[below(4)];
      if (asked.kind == aligned) asked.alignment_bits = below(21);
      if (asked.kind == aligned) traced.alignment = std::uint64_t{1} << asked.alignment_bits;
    }
    // The first kinds and steps are in the same order.
    traced.step = static_cast<trace::Step>(asked.kind);
    if (asked.kind != free) {
      live_[asked.address] = traced;
      live_bytes += size;
    }
    peak_live_bytes = std::max(peak_live_bytes, live_bytes);
    made.push_back({asked, milliseconds_});
    expected.push_back(traced);
  }

  std::mt19937_64 random_;
  std::map<std::uint64_t, TracedRequest> live_;
  std::map<std::uint64_t, std::uint64_t> threads_;
  std::uint64_t blocks_ = 0;
  std::uint64_t milliseconds_ = 0;
};

inline void write_trace(const MadeProgram& program, const fs::path& path) {
  trace::Ledger ledger = ledger_for(path);
  for (const MadeProgram::Made& each : program.made) {
    ledger.advance_to(each.milliseconds);
    ledger.take(each.request);
  }
  ledger.writer().flush(trace::Ending::complete);
}

}  // namespace heapsoak::test
