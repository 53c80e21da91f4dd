#pragma once

#include <cstdint>
#include <limits>

#include "base/histogram.hpp"
#include "base/sample.hpp"
#include "base/wasm_figures.hpp"

// What the supervisor and a worker say to each other over two pipes. Nothing is sent per call.
//
// A worker is started as: heapsoak-worker LABEL LIBRARY MODULE [NAME=VALUE...]
// LIBRARY must serve malloc, and is empty for glibc. With an empty MODULE the worker only proves that.
// A pattern or a trace has no MODULE either: the page's setup tells of it, and it comes on the inputs'
// descriptor.
//
// A command is run by heapsoak-watcher LABEL, which finds its WatchOrder on the inputs' descriptor and
// answers in the same way. A command has no calls, so wherever a call number is due it gives its age in
// milliseconds.
//
// WebAssembly runs in Node, which supervisor/kinds/wasm_layout.cpp tells where each member of these structs
// lies.
namespace heapsoak::protocol {

inline constexpr int command_descriptor = 3;
inline constexpr int reply_descriptor = 4;
inline constexpr int page_descriptor = 5;
inline constexpr int inputs_descriptor = 6;
inline constexpr int first_free_descriptor = 7;

// A worker that lists its allocator's settings prints this, and then the name of the allocator's kind.
inline constexpr const char* kind_heading = "heapsoak: settings of ";

inline constexpr std::int64_t no_end = std::numeric_limits<std::int64_t>::max() / 2;

// Every run has exact counts at these calls, so any two can be compared: 1 to 10, then 15, 20, 30, 50, 70,
// 100...
constexpr std::int64_t next_count_mark(std::int64_t calls) {
  if (calls < 10) return calls + 1;
  for (std::int64_t unit = 1; unit <= no_end / 100; unit *= 10) {
    for (const std::int64_t step : {15, 20, 30, 50, 70, 100}) {
      if (step * unit > calls) return step * unit;
    }
  }
  return no_end;
}

enum class Order : std::uint32_t {
  take_turn,
  finish,  // take the last sample, purge, tear down and exit
};

struct Command {
  Order order = Order::take_turn;
  std::uint32_t turn = 0;  // counted from 1
  std::int64_t until_call = 0;
  std::int64_t sample_stride = 0;  // sample at each multiple of this many calls; 0 for never
  std::int64_t sample_at_end = 0;
  std::int64_t full_sample_at_end = 0;  // with the figures that are costly to take
  std::int64_t checksum_at_end = 0;
  // These two swap in what MODULE holds by then.
  std::int64_t reload_first = 0;
  std::int64_t reload_stride = 0;  // after each multiple of this many calls; 0 for never
  std::uint64_t memory_limit = 0;  // for those that keep it themselves
};

enum class Reply : std::uint32_t {
  ready,         // text: the allocator's version, if it tells
  library,       // text: the path of one that is loaded, before `ready` in a preflight check
  counted,       // Sample, from a counting process at each count mark
  refused,       // text: why the worker cannot run
  sample,        // Sample
  group_sample,  // GroupSample, after the sample of the same age
  checkpoint,    // Checkpoint
  turn_done,     // TurnDone
  reloaded,      // Reloaded, and then text: why it failed. After a new build, a sample follows.
  crashed,       // text: "SIGNAL CALL", and then "ADDRESS BUILD_ID LIBRARY" for each frame
  purged,        // Sample
  news,          // text: WatchNews, as run.db would encode it
  wasm_figures,  // WasmFigures
  torn_down,     // nothing: Node has finished, and is about to kill itself
  trapped,       // text: what ended the Wasm instance, as a clause that follows "the process"
};

struct ReplyHeader {
  Reply kind;
  std::uint32_t bytes;
};

// Of those processes of a command that run one program.
struct GroupSample {
  std::int64_t group = 0;
  Sample sample;
};

struct TurnDone {
  Sample reading;  // without the figures that are costly to take
  // The first call number that no thread has passed: above `calls` if threads were halted unevenly.
  std::int64_t reached_call = 0;
  SizeCounts sizes{};
  // Of the latest call, if it was asked for and the module gives one.
  std::uint64_t has_checksum = 0;
  std::uint64_t checksum = 0;
};

struct Reloaded {
  std::int64_t calls = 0;
  std::int64_t took_ns = 0;
  bool done = false;       // if not, the old module still runs
  bool new_build = false;  // MODULE was another file than before
  bool old_was_kept = false;
};

// The state after 1, 2, 4, 8... calls a thread, from which the end of warm-up is chosen later.
// Only the buckets in use are sent.
struct Checkpoint {
  std::int64_t calls = 0;
  std::int64_t faults = 0;
  std::uint64_t total_ticks = 0;
  std::array<BucketCount, latency_bucket_count> buckets;
};

// The inputs' file: their count, a span for each in the order of use, then their bytes.
struct InputSpan {
  std::uint64_t offset;
  std::uint64_t size;
};

// What kind of process answers.
enum class Peer { worker, watcher, node };

// A module can write to the replies' descriptor by mistake. Only a watcher sends news, which can be long.
constexpr bool is_possible(const ReplyHeader& header, Peer peer) {
  constexpr std::uint32_t most_news_bytes = 64 << 20;  // a heap profile has up to 32,000 names
  if (header.kind == Reply::news) return peer == Peer::watcher && header.bytes <= most_news_bytes;
  const Reply last = peer == Peer::node ? Reply::trapped : Reply::purged;
  return header.kind <= last && header.bytes <= sizeof(Checkpoint);
}

}  // namespace heapsoak::protocol
