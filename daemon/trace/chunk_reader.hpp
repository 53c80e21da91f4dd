#pragma once

#include <span>

#include "trace/format.hpp"

struct ZSTD_DCtx_s;

namespace heapsoak::trace {

// A chunk's steps, and the values that they take in turn. A column can be read up to `most_chunk_steps`
// values and `look_ahead` more, whatever its count, so a reader need not check for its end.
struct Chunk {
  static constexpr std::size_t look_ahead = 8;

  std::span<const Step> steps;
  const std::uint64_t* slots = nullptr;
  const std::uint64_t* sizes = nullptr;
  const std::uint64_t* others = nullptr;
};

// Unpacks one chunk at a time. It allocates nothing, and is large: put it in mapped pages. It checks no
// checksum, but is safe on any bytes.
class ChunkReader {
 public:
  // Null if the chunk at `offset` cannot be read. Otherwise `offset` is that of the next.
  const Chunk* read(int file, std::uint64_t& offset);

 private:
  ZSTD_DCtx_s* context_ = nullptr;
  Chunk chunk_;
  alignas(64) std::array<std::byte, 192 * 1024> context_room_;
  std::array<std::byte, most_payload_bytes> payload_;
  std::array<std::uint8_t, most_plane_bytes> planes_;
  std::array<std::array<std::uint64_t, most_chunk_steps + Chunk::look_ahead>, column_count - 1> values_;
};

}  // namespace heapsoak::trace
