#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>

// The layout of a trace, which docs/trace-format.md describes: a FileHeader, and then chunks.
namespace heapsoak::trace {

static_assert(std::endian::native == std::endian::little);

inline constexpr std::string_view magic{"\x89heapsoak trace\n", 16};
inline constexpr std::uint32_t format_version = 1;

enum class Origin : std::uint32_t { record, android, mtrace, heaptrack, logalloc };

inline constexpr std::array<std::string_view, 5> origin_names{"record", "android", "mtrace", "heaptrack",
                                                              "logalloc"};
constexpr std::string_view name_of(Origin origin) {
  return origin_names.at(static_cast<std::size_t>(origin));
}

struct FileHeader {
  std::array<char, magic.size()> mark{};
  std::uint32_t version = format_version;
  Origin origin = Origin::record;
};

// An allocation takes the slot that was freed last, or else a new one, so only a free names a slot.
enum class Step : std::uint8_t {
  malloc,      // size
  calloc,      // size
  aligned,     // size; other: the alignment's logarithm
  realloc,     // slot, size
  free,        // slot
  thread,      // other: the seat of the thread that makes the steps from here on
  thread_end,  // the present thread ends, and seat 0 goes on
  pause,       // other: milliseconds
};

// Only a last chunk has another ending than `none`. A trace that has no such chunk was cut short.
enum class Ending : std::uint32_t { none, complete, killed, stopped };

inline constexpr std::array<std::string_view, 4> ending_names{"cut_short", "complete", "killed", "stopped"};
constexpr std::string_view name_of(Ending ending) {
  return ending_names.at(static_cast<std::size_t>(ending));
}

// From the trace's start to the end of a chunk. Sizes are as requested.
struct Totals {
  std::uint64_t requests = 0;  // steps that call the allocator
  std::uint64_t milliseconds = 0;
  std::uint64_t threads = 0;
  std::uint64_t seats = 1;
  std::uint64_t slots = 0;
  std::uint64_t live_bytes = 0;
  std::uint64_t peak_live_bytes = 0;
  std::uint64_t unmatched_frees = 0;
  std::uint64_t missed_frees = 0;  // a live block's address was given out again

  // Unknown if the log had no times.
  std::optional<double> seconds() const {
    return milliseconds > 0 ? std::optional(static_cast<double>(milliseconds) / 1000) : std::nullopt;
  }
  bool operator==(const Totals&) const = default;
};

enum Column : std::uint8_t { steps_column, slots_column, sizes_column, others_column, column_count };

// Its payload follows: zstd frames that hold each column's lowest bytes, then its next bytes, and so on.
struct ChunkHeader {
  std::uint32_t header_checksum = 0;  // of the rest of the header
  std::uint32_t payload_checksum = 0;
  std::uint32_t payload_bytes = 0;
  Ending ending = Ending::none;
  std::array<std::uint16_t, column_count> counts{};
  std::array<std::uint8_t, column_count> widths{};  // the bytes of a value
  std::uint32_t reserved = 0;
  Totals totals;
};

static_assert(sizeof(FileHeader) == 24 && sizeof(ChunkHeader) == 104);

inline constexpr std::size_t most_chunk_steps = 16384;
inline constexpr std::size_t most_plane_bytes = most_chunk_steps * (1 + 3 * sizeof(std::uint64_t));
inline constexpr std::size_t most_payload_bytes = 512 * 1024;
// Threads beyond this many at once share the last seat.
inline constexpr std::uint64_t most_seats = 4096;
inline constexpr std::uint64_t most_slots = std::uint64_t{1} << 32;
inline constexpr std::uint64_t most_block_bytes = std::uint64_t{1} << 47;
inline constexpr std::uint64_t most_milliseconds = std::uint64_t{1} << 40;
inline constexpr unsigned most_alignment_bits = 40;

}  // namespace heapsoak::trace
