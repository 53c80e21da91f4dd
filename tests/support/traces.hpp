#pragma once

#include <fcntl.h>
#include <fmt/core.h>

#include <memory>

#include "base/error.hpp"
#include "trace/chunk_reader.hpp"
#include "trace/ledger.hpp"
#include "trace/summary.hpp"

// Writing traces, and reading them back by the rules of docs/trace-format.md.
namespace heapsoak::test {

// Blocks and threads are numbered from 0, in the order of their first requests.
struct TracedRequest {
  trace::Step step = trace::Step::malloc;
  std::uint64_t thread = 0;
  std::uint64_t block = 0;
  std::uint64_t size = 0;  // of a free, the block's
  std::uint64_t alignment = 0;
  std::uint64_t milliseconds = 0;

  bool operator==(const TracedRequest&) const = default;
};

inline trace::Ledger ledger_for(const fs::path& path) {
  Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  return trace::Ledger(trace::Writer(std::move(file), path, trace::Origin::record));
}

inline trace::Summary summary_of(const fs::path& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return trace::summarise(file.get(), path.filename());
}

class TraceFollower {
 public:
  void follow(trace::Chunk chunk) {
    for (const trace::Step step : chunk.steps) {
      if (step == trace::Step::pause) {
        milliseconds_ += *chunk.others++;
      } else if (step == trace::Step::thread) {
        seat_ = *chunk.others++;
      } else if (step == trace::Step::thread_end) {
        threads_.erase(std::exchange(seat_, 0));
      } else {
        follow_request(step, chunk);
      }
    }
  }

  std::vector<TracedRequest> requests;

 private:
  std::uint64_t take_slot() {
    if (freed_.empty()) freed_.push_back(slots_.size());
    const std::uint64_t slot = freed_.back();
    freed_.pop_back();
    slots_.resize(std::max(slots_.size(), slot + 1));
    slots_[slot].block = blocks_++;
    return slot;
  }

  void follow_request(trace::Step step, trace::Chunk& chunk) {
    if (threads_.try_emplace(seat_, threads_seen_).second) ++threads_seen_;
    const std::uint64_t slot = step >= trace::Step::realloc ? *chunk.slots++ : take_slot();
    if (step == trace::Step::free) {
      freed_.push_back(slot);
    } else {
      slots_.at(slot).size = *chunk.sizes++;
    }
    const std::uint64_t alignment = step == trace::Step::aligned ? std::uint64_t{1} << *chunk.others++ : 0;
    requests.push_back(
        {step, threads_.at(seat_), slots_.at(slot).block, slots_[slot].size, alignment, milliseconds_});
  }

  std::vector<TracedRequest> slots_;
  std::vector<std::uint64_t> freed_;
  trace::AddressMap<std::uint64_t> threads_;  // by seat
  std::uint64_t seat_ = 0;
  std::uint64_t threads_seen_ = 0;
  std::uint64_t blocks_ = 0;
  std::uint64_t milliseconds_ = 0;
};

inline std::vector<TracedRequest> requests_in(const fs::path& path) {
  const std::uint64_t end = summary_of(path).bytes;
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  static const auto reader = std::make_unique<trace::ChunkReader>();
  TraceFollower follower;
  for (std::uint64_t offset = sizeof(trace::FileHeader); offset < end;) {
    const trace::Chunk* chunk = reader->read(file.get(), offset);
    if (chunk == nullptr) fail("{}: cannot read the chunk at {}", path.string(), offset);
    follower.follow(*chunk);
  }
  return std::move(follower.requests);
}

// As in "t0 malloc b0 16", "t1 aligned b1 100 /64" and "t0 free b1 @5".
inline std::vector<std::string> lines_of(const fs::path& path) {
  constexpr std::array names{"malloc", "calloc", "aligned", "realloc", "free"};
  std::vector<std::string> lines;
  for (const TracedRequest& each : requests_in(path)) {
    std::string& line = lines.emplace_back(
        fmt::format("t{} {} b{}", each.thread, names.at(static_cast<std::size_t>(each.step)), each.block));
    if (each.step != trace::Step::free) line += fmt::format(" {}", each.size);
    if (each.alignment != 0) line += fmt::format(" /{}", each.alignment);
    if (each.milliseconds != 0) line += fmt::format(" @{}", each.milliseconds);
  }
  return lines;
}

}  // namespace heapsoak::test
