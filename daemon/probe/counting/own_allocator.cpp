#include "probe/counting/own_allocator.hpp"

#include <gnu/libc-version.h>
#include <link.h>

#include <cstring>
#include <string_view>
#include <utility>

#include "probe/counting/request.hpp"
#include "probe/hooks/detours.hpp"

namespace heapsoak::probe::own_allocator {
namespace {

using Word = std::uintptr_t;

enum class Gives : std::uint8_t { nothing, block, block_in_argument };

struct Function {
  std::string_view name;
  bool takes_block;
  Gives gives;
  bool is_jemallocs_alone = false;
};

constexpr std::array functions{Function{"malloc", false, Gives::block},
                               Function{"calloc", false, Gives::block},
                               Function{"memalign", false, Gives::block},
                               Function{"aligned_alloc", false, Gives::block},
                               Function{"valloc", false, Gives::block},
                               Function{"pvalloc", false, Gives::block},
                               Function{"posix_memalign", false, Gives::block_in_argument},
                               Function{"realloc", true, Gives::block},
                               Function{"free", true, Gives::nothing},
                               Function{"malloc_usable_size", true, Gives::nothing},
                               Function{"rallocx", true, Gives::block, true},
                               Function{"xallocx", true, Gives::nothing, true},
                               Function{"sallocx", true, Gives::nothing, true},
                               Function{"dallocx", true, Gives::nothing, true},
                               Function{"sdallocx", true, Gives::nothing, true}};

constinit std::array<Word, functions.size()> originals{};
constinit AddressRange own_code;  // empty unless it is displaced
constinit AddressRange serving_code;
constinit Word end_of_program = 0;
constinit bool is_glibc = false;
constinit bool serving_takes_glibcs_blocks = false;
constinit bool is_watched = false;
constinit bool is_reached_by_mallocx = false;
constinit thread_local bool is_crossing = false;

Word end_of_break() { return reinterpret_cast<Word>(::sbrk(0)); }

Word mapper_of(Word address) {
  const std::lock_guard guard(process.region->mappings.lock);
  return process.region->mappings.caller_at(address);
}

// A wild pointer is nobody's, and so proves nothing.
bool is_of_serving_allocator(Word block) {
  const Word mapper = mapper_of(block);
  if (mapper == 0) return block >= end_of_program && block < end_of_break();
  return serving_code.contains(mapper) || process.region->identity.core.contains(mapper);
}

void note_crossing() {
  if (!owns_region()) return;
  process.region->crossing.way =
      is_reached_by_mallocx ? Crossing::Way::early_mallocx : Crossing::Way::deep_binding;
  if (!std::exchange(is_crossing, true)) ++process.region->crossing.calls_under_way;
  send_region_once();
}

AddressRange glibc_pages_of(Word block) {
  const auto page = static_cast<Word>(::getpagesize());
  const Word end = block + ChunkHeader(reinterpret_cast<void*>(block)).chunk_size() - 2 * sizeof(Word);
  return {block / page * page, (end + page - 1) / page * page};
}

// glibc's own mmap and brk pass no hook, so its pages are noted by its blocks.
void edit_glibc_pages(AddressRange gone, AddressRange come) {
  MappingTable& table = process.region->mappings;
  const std::lock_guard guard(table.lock);
  if (gone.begin < gone.end) table.remove(gone);
  if (come.begin < come.end) table.add({come, own_code.begin});
}

[[gnu::noinline]] Word enter(std::size_t index, const std::array<Word, 4>& words) {
  const auto perform = [&] {
    return reinterpret_cast<Word (*)(Word, Word, Word, Word)>(originals[index])(words[0], words[1], words[2],
                                                                                words[3]);
  };
  // The serving allocator may be built on it.
  if (!step_aside()) return perform();
  own_region();
  const Function& function = functions[index];
  const Word old_block = function.takes_block ? words[0] : 0;
  if (old_block != 0 && is_of_serving_allocator(old_block)) note_crossing();
  if (is_glibc && old_block != 0 && function.name != "malloc_usable_size" &&
      own_code.contains(mapper_of(old_block)) && ChunkHeader(reinterpret_cast<void*>(old_block)).is_mapped())
    edit_glibc_pages(glibc_pages_of(old_block), {});
  const Word break_before = end_of_break();
  const Word result = perform();
  Word block = function.gives == Gives::block ? result : 0;
  if (function.gives == Gives::block_in_argument && static_cast<int>(result) == 0)
    block = *reinterpret_cast<Word*>(words[0]);
  if (is_glibc)
    edit_glibc_pages({end_of_break(), break_before}, block != 0 ? glibc_pages_of(block) : AddressRange{});
  if (block != 0 && !serving_takes_glibcs_blocks && !is_in_use) {
    is_in_use = true;
    choose_fast_path();
  }
  note_return();
  step_back();
  return result;
}

template <std::size_t index>
Word stand_in(Word first, Word second, Word third, Word fourth) {
  return enter(index, {first, second, third, fourth});
}

constexpr auto stand_ins = []<std::size_t... indices>(std::index_sequence<indices...>) {
  return std::array{stand_in<indices>...};
}(std::make_index_sequence<functions.size()>());

template <bool of_jemalloc_alone>
Word choose_stand_in(const char* symbol, Word address) {
  constexpr std::string_view prefix = "__libc_";
  std::string_view name = symbol;
  if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  const auto* found = std::ranges::find(functions, name, &Function::name);
  if (found == functions.end() || found->is_jemallocs_alone != of_jemalloc_alone) return 0;
  originals[found - functions.begin()] = address;
  return reinterpret_cast<Word>(stand_ins[found - functions.begin()]);
}

std::size_t checked_usable_size(void* block) {
  if (!step_aside()) return resolved.usable_size(block);
  check_departure(block);
  const std::size_t size = resolved.usable_size(block);
  note_return();
  step_back();
  return size;
}

Word choose_checked_size(const char* symbol, Word) {
  return std::strcmp(symbol, "malloc_usable_size") == 0 ? reinterpret_cast<Word>(checked_usable_size) : 0;
}

// An address in it, or null for one that is neither glibc nor jemalloc. Only a library that the program
// itself names comes before the C library.
const void* find_own_allocator() {
  const link_map* program = _r_debug.r_map;
  const char* linked = library_needed_by(program->l_ld, "malloc");
  if (linked == nullptr) return reinterpret_cast<const void*>(::gnu_get_libc_version());
  if (std::strstr(linked, "jemalloc") == nullptr) return nullptr;
  for (const link_map* each = program; each != nullptr; each = each->l_next) {
    if (std::string_view(each->l_name).ends_with(linked)) return each->l_ld;
  }
  return nullptr;
}

}  // namespace

void watch() {
  const char* request = environ != nullptr ? std::getenv(request_variable) : nullptr;
  if (request == nullptr || !is_program(static_cast<Purpose>(request[0])) || std::exchange(is_watched, true))
    return;
  const void* inside = find_own_allocator();
  const std::optional<Library> own = Library::containing(inside);
  const std::optional<Library> serving = Library::containing(reinterpret_cast<const void*>(real().malloc));
  if (!own || !serving || own->extent == serving->extent) return;
  own_code = own->extent;
  serving_code = serving->extent;
  end_of_program = Library::containing(_r_debug.r_map->l_ld).value_or(Library{}).extent.end;
  is_glibc = inside == ::gnu_get_libc_version();
  serving_takes_glibcs_blocks = is_glibc && std::strstr(serving->path, "tbbmalloc_proxy") != nullptr;
  is_in_use = is_reached_by_mallocx = !is_glibc;
  add_detours(inside, inside, choose_stand_in<false>);
}

void settle(bool is_jemalloc_mended) {
  if (!is_reached_by_mallocx) return;
  if (is_jemalloc_mended) {
    is_in_use = is_reached_by_mallocx = false;
    return choose_fast_path();
  }
  const auto* own = reinterpret_cast<const void*>(own_code.begin);
  const auto* serving = reinterpret_cast<const void*>(resolved.malloc);
  add_detours(own, own, choose_stand_in<true>);
  if (resolved.usable_size != nullptr) add_detours(serving, serving, choose_checked_size);
}

void check_departure(const void* block) {
  if (own_code.contains(mapper_of(reinterpret_cast<Word>(block)))) note_crossing();
}

void note_return() {
  if (std::exchange(is_crossing, false)) --process.region->crossing.calls_under_way;
}

}  // namespace heapsoak::probe::own_allocator
