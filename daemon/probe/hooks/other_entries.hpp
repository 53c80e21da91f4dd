#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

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
  bool is_of_built_in() const;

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

// For a function of an allocator that is built into the program. 0 if the name is of no such function.
std::uintptr_t stand_in_for_built_in(std::string_view name, const void* function);
inline constinit thread_local bool is_in_built_in = false;
inline constinit std::atomic<bool> has_used_built_in{false};

// Each library that has these hooks defines this.
void pass_on(OtherRequest& request, const void* caller);

}  // namespace heapsoak::probe
