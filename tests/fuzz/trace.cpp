// No mutation gets past a checksum, and few past zstd. So the input is tried three ways: as it is, with its
// checksums made right, and as the steps and values of a chunk that is packed for it.
#include <memory>

#include "fuzz/target.hpp"
#include "trace/checksum.hpp"
#include "trace/summary.hpp"
#include "trace/writer.hpp"
#include "worker/replay/player.hpp"

namespace heapsoak::fuzz {
namespace {

std::string with_right_checksums(std::string bytes) {
  trace::ChunkHeader header;
  for (std::size_t at = sizeof(trace::FileHeader); at + sizeof header <= bytes.size();
       at += sizeof header + header.payload_bytes) {
    std::memcpy(&header, &bytes[at], sizeof header);
    header.payload_checksum =
        trace::checksum_of(std::string_view(bytes).substr(at + sizeof header, header.payload_bytes));
    header.header_checksum = trace::checksum_of(header);
    std::memcpy(&bytes[at], &header, sizeof header);
  }
  return bytes;
}

void unpack(const Descriptor& file) {
  static const auto reader = std::make_unique<trace::ChunkReader>();
  accepts([&] { trace::describe(trace::summarise(file.get(), "trace").totals); });
  for (std::uint64_t offset = sizeof(trace::FileHeader); reader->read(file.get(), offset) != nullptr;)
    continue;
}

// Each two bytes are a step and its value. A player has one seat here, since its threads never end.
void replay_as_steps(std::string_view bytes) {
  const Descriptor file = make_memory_file("steps");
  trace::Writer writer(Descriptor(::dup(file.get())), "steps", trace::Origin::record);
  for (; bytes.size() >= 2; bytes.remove_prefix(2)) {
    const auto step = static_cast<trace::Step>(static_cast<std::uint8_t>(bytes[0]) % 9);
    const auto value = static_cast<std::uint8_t>(bytes[1]);
    if (step == trace::Step::realloc || step == trace::Step::free) writer.add_slot(value % 20);
    if (step < trace::Step::free) writer.add_size(value);
    if (step == trace::Step::aligned || step > trace::Step::free) writer.add_other(value % 13);
    writer.add_step(step);
  }
  writer.flush(trace::Ending::complete);
  const Lap lap{.calls = 4,
                .is_cut_by_time = !bytes.empty(),
                .file_bytes = writer.bytes_written(),
                .requests = 40,
                .milliseconds = 50,
                .slots = 16,
                .seats = 1};
  worker::Player player;
  if (!player.open(file.get(), lap, ClockKind::monotonic)) return;
  for (std::uint64_t call = 0; call < 3 * lap.calls && player.call();) ++call;
}

}  // namespace

void try_input(const std::string& bytes) {
  unpack(file_with(bytes));
  unpack(file_with(with_right_checksums(bytes)));
  replay_as_steps(bytes);
}

}  // namespace heapsoak::fuzz
