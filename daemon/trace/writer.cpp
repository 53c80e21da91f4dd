#include "trace/writer.hpp"

#include <zstd.h>

#include <algorithm>
#include <memory>
#include <span>

#include "base/error.hpp"
#include "trace/checksum.hpp"

namespace heapsoak::trace {
namespace {

// Each chunk is a point in the course of live bytes, so a short trace has short chunks.
std::size_t chunk_steps_after(std::uint64_t requests) {
  return std::clamp<std::uint64_t>(requests / 16, 128, most_chunk_steps);
}

// A frame of its own gives each plane a code that fits it.
void append_frame(std::span<const std::byte> plane, std::string& chunk) {
  static thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                                         ZSTD_freeCCtx);
  const std::size_t start = chunk.size();
  chunk.resize(start + ZSTD_compressBound(plane.size()));
  const std::size_t size =
      ZSTD_compressCCtx(context.get(), &chunk[start], chunk.size() - start, plane.data(), plane.size(), 1);
  if (ZSTD_isError(size) != 0) fail("cannot compress the trace: {}", ZSTD_getErrorName(size));
  chunk.resize(start + size);
}

// Gives the column's width.
std::uint8_t append_planes(std::span<const std::uint64_t> values, std::string& chunk) {
  std::uint64_t bits = 0;
  for (const std::uint64_t value : values) bits |= value;
  const auto width = static_cast<std::uint8_t>((std::bit_width(bits) + 7) / 8);
  std::array<std::byte, most_chunk_steps> plane;
  for (unsigned shift = 0; shift < 8U * width; shift += 8) {
    std::ranges::transform(values, plane.begin(),
                           [shift](std::uint64_t value) { return static_cast<std::byte>(value >> shift); });
    append_frame(std::span(plane).first(values.size()), chunk);
  }
  return width;
}

}  // namespace

Writer::Writer(Descriptor file, std::string name, Origin origin)
    : file_(std::move(file)), name_(std::move(name)), chunk_steps_(chunk_steps_after(0)) {
  FileHeader header{.origin = origin};
  std::ranges::copy(magic, header.mark.begin());
  write(bytes_of(header));
}

void Writer::write(std::string_view bytes) {
  if (!write_all(file_.get(), bytes)) fail_errno("{}: cannot write", name_);
  bytes_written_ += bytes.size();
}

void Writer::flush(Ending ending) {
  if (steps_.empty() && ending == Ending::none) return;
  ChunkHeader header{.ending = ending, .totals = totals_};
  std::string chunk(sizeof header, '\0');
  header.counts[steps_column] = static_cast<std::uint16_t>(steps_.size());
  header.widths[steps_column] = 1;
  append_frame(std::as_bytes(std::span(steps_)), chunk);
  steps_.clear();
  for (const Column column : {slots_column, sizes_column, others_column}) {
    header.counts[column] = static_cast<std::uint16_t>(columns_[column].size());
    header.widths[column] = append_planes(columns_[column], chunk);
    columns_[column].clear();
  }
  header.payload_bytes = static_cast<std::uint32_t>(chunk.size() - sizeof header);
  header.payload_checksum = checksum_of(std::string_view(chunk).substr(sizeof header));
  header.header_checksum = checksum_of(header);
  chunk.replace(0, sizeof header, bytes_of(header));
  write(chunk);
  chunk_steps_ = chunk_steps_after(totals_.requests);
}

}  // namespace heapsoak::trace
