#pragma once

#include <array>
#include <cstdint>

// The ways into an allocator that pass no exported hook: its own functions, such as sdallocx and mi_free, and
// its malloc and free as a plugin that is loaded with RTLD_DEEPBIND finds them.
namespace heapsoak::probe {

enum class Effect : std::uint8_t { allocates, frees, resizes };

// One call of such a function.
class OtherRequest {
 public:
  using Words = std::array<std::uintptr_t, 6>;
  struct Entry;

  OtherRequest(const Entry& entry, const Words& words) : entry_(entry), words_(words) {}

  Effect effect() const;
  void* old_block() const;  // null if it takes none
  std::size_t size() const;
  std::size_t alignment() const;  // 1 for none
  bool zeroes() const;

  // Makes the call, and gives the new block, or null.
  void* perform();
  // In place of `perform`, for a resize that has been done in another way.
  void answer_with(void* block) { result_ = reinterpret_cast<std::uintptr_t>(block); }
  std::uintptr_t result() const { return result_; }

 private:
  std::uintptr_t word(int place, std::uintptr_t otherwise) const;

  const Entry& entry_;
  const Words& words_;
  std::uintptr_t result_ = 0;
};

// Once, before main, with the thread aside.
void hook_other_entries();

// Each library that has these hooks defines this.
void pass_on(OtherRequest& request, const void* caller);

}  // namespace heapsoak::probe
