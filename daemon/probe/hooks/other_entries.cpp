#include "probe/hooks/other_entries.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <string_view>
#include <utility>

#include "probe/hooks/detours.hpp"
#include "probe/hooks/displaced_jemalloc.hpp"
#include "probe/hooks/real_allocator.hpp"

namespace heapsoak::probe {
namespace {

enum class Answer : std::uint8_t {
  block,
  error_code,  // and the block is where the first argument points
  new_size,    // and the block stays where it is
};

// The functions that take their arguments in one order, with a letter for each: b for a block, s for a size,
// n for a count of those, a for an alignment, x for jemalloc's flags, t for a text to copy, l for its limit,
// and - for anything else.
struct Shape {
  Effect effect;
  std::string_view arguments;
  std::string_view names;  // without their family's prefix, between blanks
  bool zeroes = false;
  Answer answer = Answer::block;
};

constexpr std::array shapes{
    Shape{Effect::allocates, "s",
          " malloc valloc pvalloc malloc_small malloc_skip_new_handler new newarray new_nothrow "
          "newarray_nothrow "},
    Shape{Effect::allocates, "s", " zalloc zalloc_small ", true},
    Shape{Effect::allocates, "ns", " mallocn new_n "},
    Shape{Effect::allocates, "ns", " calloc ", true},
    Shape{Effect::allocates, "as", " memalign aligned_alloc "},
    Shape{Effect::allocates, "sa",
          " malloc_aligned malloc_aligned_at zalloc_aligned zalloc_aligned_at aligned_malloc new_aligned "
          "newarray_aligned new_aligned_nothrow newarray_aligned_nothrow "},
    Shape{Effect::allocates, "nsa", " calloc_aligned calloc_aligned_at "},
    Shape{Effect::allocates, "sx", " mallocx "},
    Shape{Effect::allocates, "-as", " posix_memalign ", false, Answer::error_code},
    Shape{Effect::allocates, "t", " strdup "},
    Shape{Effect::allocates, "tl", " strndup "},
    Shape{Effect::resizes, "bs",
          " realloc reallocf rezalloc expand new_realloc rallocx realloc_aligned realloc_aligned_at "
          "rezalloc_aligned rezalloc_aligned_at aligned_realloc "},
    Shape{
        Effect::resizes, "bns",
        " reallocn reallocarray recalloc new_reallocn recalloc_aligned recalloc_aligned_at aligned_recalloc "
        "aligned_offset_recalloc "},
    Shape{Effect::resizes, "bs", " xallocx ", false, Answer::new_size},
    Shape{
        Effect::frees, "b",
        " free cfree free_sized free_aligned_sized dallocx sdallocx free_size free_aligned free_size_aligned "
        "aligned_free delete deletearray delete_sized deletearray_sized delete_nothrow deletearray_nothrow "
        "delete_aligned deletearray_aligned delete_sized_aligned deletearray_sized_aligned "
        "delete_aligned_nothrow deletearray_aligned_nothrow "}};

// The first takes a heap before its other arguments.
constexpr std::array<std::string_view, 6> families{"mi_heap_", "mi_", "tc_", "je_", "scalable_", "__libc_"};

}  // namespace

struct OtherRequest::Entry {
  std::uintptr_t function;
  const Shape* shape;
  int first_argument;
  bool is_built_in;

  int place_of(char letter) const {
    const std::size_t place = shape->arguments.find(letter);
    return place != std::string_view::npos ? first_argument + static_cast<int>(place) : -1;
  }
};

namespace {

using Word = std::uintptr_t;
using AnyFunction = Word(Word, Word, Word, Word, Word, Word);

constinit std::array<OtherRequest::Entry, 224> entries{};
constinit std::size_t entry_count = 0;

[[gnu::noinline]] Word enter(std::size_t index, const OtherRequest::Words& words, const void* caller) {
  OtherRequest request(entries[index], words);
  pass_on(request, caller);
  return request.result();
}

// Every argument and result is a word in a register, so one signature passes them all on.
template <std::size_t index>
Word stand_in(Word first, Word second, Word third, Word fourth, Word fifth, Word sixth) {
  return enter(index, {first, second, third, fourth, fifth, sixth}, __builtin_return_address(0));
}

constexpr auto stand_ins = []<std::size_t... indices>(std::index_sequence<indices...>) {
  return std::array<AnyFunction*, sizeof...(indices)>{stand_in<indices>...};
}(std::make_index_sequence<entries.size()>());

bool is_among(std::string_view name, std::string_view names) {
  for (std::size_t at = names.find(name); at != std::string_view::npos; at = names.find(name, at + 1)) {
    if (names[at - 1] == ' ' && names[at + name.size()] == ' ') return true;
  }
  return false;
}

std::uintptr_t stand_in_for(std::string_view name, std::uintptr_t function, bool is_built_in) {
  const auto* family =
      std::ranges::find_if(families, [&](std::string_view each) { return name.starts_with(each); });
  if (family != families.end()) name.remove_prefix(family->size());
  const auto has = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
  // mi_heap_new and mi_heap_delete are about heaps. Without a prefix, strdup calls malloc.
  const bool may_be_entry = family == families.end()     ? has("alloc") || has("free") || has("memalign")
                            : family == families.begin() ? has("alloc") || has("dup")
                                                         : !name.empty();
  if (!may_be_entry) return 0;
  const auto* shape =
      std::ranges::find_if(shapes, [&](const Shape& each) { return is_among(name, each.names); });
  if (shape == shapes.end()) return 0;
  std::size_t index = 0;
  while (index < entry_count && (entries[index].function != function || entries[index].shape != shape))
    ++index;
  if (index == entries.size()) return 0;
  if (index == entry_count)
    entries[entry_count++] = {function, shape, family == families.begin() ? 1 : 0, is_built_in};
  return reinterpret_cast<std::uintptr_t>(stand_ins[index]);
}

std::uintptr_t choose_stand_in(const char* symbol, std::uintptr_t function) {
  return stand_in_for(symbol, function, false);
}

}  // namespace

std::uintptr_t stand_in_for_built_in(std::string_view name, const void* function) {
  return stand_in_for(name, reinterpret_cast<std::uintptr_t>(function), true);
}

bool OtherRequest::is_of_built_in() const { return entry_.is_built_in; }

std::uintptr_t OtherRequest::word(int place, std::uintptr_t otherwise) const {
  return place >= 0 ? words_[place] : otherwise;
}

Effect OtherRequest::effect() const { return entry_.shape->effect; }

void* OtherRequest::old_block() const { return reinterpret_cast<void*>(word(entry_.place_of('b'), 0)); }

std::size_t OtherRequest::size() const {
  if (const auto* text = reinterpret_cast<const char*>(word(entry_.place_of('t'), 0)))
    return ::strnlen(text, word(entry_.place_of('l'), PTRDIFF_MAX)) + 1;
  return word(entry_.place_of('s'), 0) * word(entry_.place_of('n'), 1);
}

std::size_t OtherRequest::alignment() const {
  return word(entry_.place_of('a'), Word{1} << (word(entry_.place_of('x'), 0) & jemalloc_alignment_bits));
}

bool OtherRequest::zeroes() const {
  return entry_.shape->zeroes || (word(entry_.place_of('x'), 0) & jemalloc_zero_flag) != 0;
}

void* OtherRequest::perform() {
  const bool was_in_built_in = std::exchange(is_in_built_in, is_in_built_in || entry_.is_built_in);
  result_ = reinterpret_cast<AnyFunction*>(entry_.function)(words_[0], words_[1], words_[2], words_[3],
                                                            words_[4], words_[5]);
  is_in_built_in = was_in_built_in;
  if (entry_.is_built_in && !has_used_built_in) has_used_built_in = true;
  if (entry_.shape->answer == Answer::error_code)
    return static_cast<int>(result_) == 0 ? *reinterpret_cast<void**>(words_[0]) : nullptr;
  if (entry_.shape->answer == Answer::new_size) return result_ >= size() ? old_block() : nullptr;
  return reinterpret_cast<void*>(result_);
}

void hook_other_entries() {
  // A library in between would hand each request to a stand-in, to be counted twice.
  if (!is_in_serving_library(reinterpret_cast<const void*>(real().free))) return;
  const auto* provider = reinterpret_cast<const void*>(resolved.malloc);
  // Exporting these names instead would mislead folly and BoringSSL, which call sdallocx wherever it exists.
  add_detours(provider, provider, choose_stand_in);
  // tbb's proxy exports only the usual names. Its own way to the library behind it stays short.
  Dl_info proxy{};
  if (resolved.is_glibc || ::dladdr(provider, &proxy) == 0 ||
      std::strstr(proxy.dli_fname, "tbbmalloc_proxy") == nullptr)
    return;
  if (const void* core = ::dlsym(RTLD_NEXT, "scalable_malloc")) add_detours(core, provider, choose_stand_in);
}

}  // namespace heapsoak::probe
