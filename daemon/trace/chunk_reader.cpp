#include "trace/chunk_reader.hpp"

#define ZSTD_STATIC_LINKING_ONLY
#include <unistd.h>
#include <zstd.h>

#include <algorithm>

namespace heapsoak::trace {
namespace {

void join_planes(const std::uint8_t* __restrict planes, std::size_t count, unsigned width,
                 std::uint64_t* __restrict values) {
  // Nearly every column has two planes or more, which are best taken in one pass.
  unsigned joined = 0;
  if (width >= 2) {
    for (std::size_t i = 0; i < count; ++i)
      values[i] = static_cast<std::uint16_t>(planes[i] | planes[count + i] << 8);
    joined = 2;
  } else {
    std::fill_n(values, count, 0);
  }
  for (; joined < width; ++joined) {
    for (std::size_t i = 0; i < count; ++i)
      values[i] |= std::uint64_t{planes[joined * count + i]} << 8 * joined;
  }
}

}  // namespace

const Chunk* ChunkReader::read(int file, std::uint64_t& offset) {
  if (context_ == nullptr) context_ = ZSTD_initStaticDCtx(context_room_.data(), context_room_.size());
  ChunkHeader header;
  if (context_ == nullptr ||
      ::pread(file, &header, sizeof header, static_cast<off_t>(offset)) != sizeof header ||
      header.payload_bytes > payload_.size() || header.widths[steps_column] != 1 ||
      std::ranges::max(header.counts) > most_chunk_steps || std::ranges::max(header.widths) > 8 ||
      ::pread(file, payload_.data(), header.payload_bytes, static_cast<off_t>(offset + sizeof header)) !=
          header.payload_bytes)
    return nullptr;
  std::size_t plane_bytes = 0;
  for (std::size_t column = 0; column < column_count; ++column)
    plane_bytes += std::size_t{header.counts[column]} * header.widths[column];
  if (ZSTD_decompressDCtx(context_, planes_.data(), plane_bytes, payload_.data(), header.payload_bytes) !=
      plane_bytes)
    return nullptr;
  const std::uint8_t* planes = planes_.data() + header.counts[steps_column];
  for (const Column column : {slots_column, sizes_column, others_column}) {
    join_planes(planes, header.counts[column], header.widths[column], values_[column - 1].data());
    planes += std::size_t{header.counts[column]} * header.widths[column];
  }
  offset += sizeof header + header.payload_bytes;
  chunk_ = {{reinterpret_cast<const Step*>(planes_.data()), header.counts[steps_column]},
            values_[slots_column - 1].data(),
            values_[sizes_column - 1].data(),
            values_[others_column - 1].data()};
  return &chunk_;
}

}  // namespace heapsoak::trace
