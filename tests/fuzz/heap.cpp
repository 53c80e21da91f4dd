// The reader of glibc's heap, on a sound heap that the input damages: each 12 bytes give a place and its new
// word.
#include "fuzz/target.hpp"
#include "support/made_heap.hpp"

void heapsoak::fuzz::try_input(const std::string& bytes) {
  struct Damage {
    std::uint16_t place;
    std::uint16_t sort;
    std::array<char, 8> word;
  };
  test::MadeHeap made(glibc::layouts[bytes.size() % glibc::layouts.size()]);
  for (std::size_t at = 0; at + sizeof(Damage) <= bytes.size(); at += sizeof(Damage)) {
    Damage damage{};
    std::memcpy(&damage, &bytes[at], sizeof damage);
    const auto word = std::bit_cast<glibc::Word>(damage.word);
    const glibc::Word address = made.address_of(damage.place);
    const std::array<glibc::Word, 4> sorts{word, made.address_of(word), word % 4096,
                                           made.address_of(word) ^ (address >> 12)};
    made.put(address, sorts[damage.sort % sorts.size()]);
  }
  if (const std::optional<glibc::Heap> heap = made.read_heap())
    glibc::tally_blocks(made, *heap, made.areas, 1 << 20);
}
