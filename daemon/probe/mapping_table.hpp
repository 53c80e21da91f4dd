#pragma once

#include <algorithm>
#include <array>
#include <mutex>
#include <span>

#include <optional>
#include "base/site_kind.hpp"
#include "probe/pages.hpp"
#include "probe/spin_lock.hpp"

namespace heapsoak {

struct Mapping {
  AddressRange range;
  std::uintptr_t caller = 0;  // the code that asked for it

  bool operator==(const Mapping&) const = default;
};

// The anonymous mappings that were made through mmap, in order of address. It never allocates.
// Hold `lock` around every use.
class MappingTable {
 public:
  // The kernel's default limit on mappings is just below this.
  static constexpr std::size_t capacity = 65536;

  void add(const Mapping& mapping);
  void remove(AddressRange range);
  // The caller of the mapping that holds `address`, or 0.
  std::uintptr_t caller_at(std::uintptr_t address) const;

  std::span<const Mapping> all() const { return {mappings_.data(), std::min(count_, capacity)}; }
  void copy_from(const MappingTable& other);
  // False once a mapping did not fit.
  bool complete() const { return !overflowed_; }

  SpinLock lock;

 private:
  std::size_t first_ending_after(std::uintptr_t address) const;
  void insert(std::size_t index, const Mapping& mapping);
  void erase(std::size_t from, std::size_t to);

  std::size_t count_ = 0;
  bool overflowed_ = false;
  std::array<Mapping, capacity> mappings_{};
};

// The table that mapping_hooks.cpp fills, or null while it should note nothing. The worker and the counting
// library each define this.
MappingTable* followed_mappings();

// It is told of every mapping that comes, and with no kind of every one that goes.
using MappingWitness = void (*)(AddressRange range, std::optional<SiteKind> kind);
inline constinit MappingWitness mapping_witness = nullptr;

// Gives the address by which a caller's mappings are to go.
using MappingOwner = std::uintptr_t (*)(std::uintptr_t caller);
inline constinit MappingOwner mapping_owner = nullptr;

// A worker's table.
MappingTable& process_mappings();

}  // namespace heapsoak
