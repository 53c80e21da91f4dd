// C's ways into the heap. Each is recorded and passed on unchanged.
#include "probe/hooks/host.hpp"
#include "probe/hooks/other_entries.hpp"
#include "probe/hooks/real_allocator.hpp"
#include "probe/recording/journal.hpp"

namespace probe = heapsoak::probe;
namespace journal = probe::journal;
using probe::Deed;
using probe::real;

namespace {

// Keeps the thread aside for one request. The fences keep that flag around the work, for a signal handler.
class Recorded {
 public:
  Recorded() : is_nested_(journal::is_aside) {
    journal::is_aside = true;
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
  Recorded(const Recorded&) = delete;
  ~Recorded() {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    journal::is_aside = is_nested_;
  }

  // Gives `block`.
  [[gnu::always_inline]] void* enter(Deed deed, void* block, size_t size = 0, size_t align = 1) const {
    if (!is_nested_ && (block != nullptr || deed == Deed::arrive))
      journal::enter(deed, block, size,
                     static_cast<std::uint8_t>(align <= 1 ? 0 : std::bit_width(align - 1)));
    return block;
  }

  template <typename Resize>
  void* enter_resize(void* old_block, size_t size, Resize resize) const {
    enter(Deed::depart, old_block);
    void* block = resize();
    if (old_block == nullptr) return enter(Deed::malloc, block, size);
    // Null means that it failed and kept the old block, unless the size is 0.
    if (block != nullptr || size == 0) return enter(Deed::arrive, block, size);
    enter(Deed::stay, old_block);
    return nullptr;
  }

 private:
  bool is_nested_;
};

}  // namespace

void* probe::allocate_for_new(size_t size, size_t align, size_t) {
  return align == 0 ? ::malloc(size) : ::aligned_alloc(align, size);
}

void probe::pass_on(OtherRequest& other, const void*) {
  const Recorded request;
  if (other.effect() == Effect::resizes) {
    request.enter_resize(other.old_block(), other.size(), [&] { return other.perform(); });
  } else if (other.effect() == Effect::frees) {
    request.enter(Deed::free, other.old_block());
    other.perform();
  } else {
    const Deed deed = other.alignment() > 1 ? Deed::aligned : other.zeroes() ? Deed::calloc : Deed::malloc;
    request.enter(deed, other.perform(), other.size(), other.alignment());
  }
}

#pragma GCC visibility push(default)
extern "C" {

void* malloc(size_t size) noexcept { return Recorded().enter(Deed::malloc, real().malloc(size), size); }

void free(void* block) noexcept {
  const Recorded request;
  real().free(request.enter(Deed::free, block));
}

void* calloc(size_t count, size_t size) noexcept {
  return Recorded().enter(Deed::calloc, real().calloc(count, size), count * size);
}
void* memalign(size_t align, size_t size) noexcept {
  return Recorded().enter(Deed::aligned, real().memalign(align, size), size, align);
}
void* aligned_alloc(size_t align, size_t size) noexcept {
  return Recorded().enter(Deed::aligned, real().aligned_alloc(align, size), size, align);
}
void* valloc(size_t size) noexcept {
  return Recorded().enter(Deed::aligned, real().valloc(size), size, ::getpagesize());
}
void* pvalloc(size_t size) noexcept { return valloc(probe::in_whole_pages(size)); }

int posix_memalign(void** block, size_t align, size_t size) noexcept {
  const Recorded request;
  const int error = real().posix_memalign(block, align, size);
  if (error == 0) request.enter(Deed::aligned, *block, size, align);
  return error;
}

void* realloc(void* old_block, size_t size) noexcept {
  return Recorded().enter_resize(old_block, size, [&] { return real().realloc(old_block, size); });
}

// So that an exit which runs no destructor is not taken for a kill.
void _exit(int status) {
  journal::note_exit();
  while (true) ::syscall(SYS_exit_group, status);
}
void _Exit(int status) noexcept { _exit(status); }

}  // extern "C"
#pragma GCC visibility pop
