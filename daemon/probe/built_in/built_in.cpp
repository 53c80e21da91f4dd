// A program calls its own allocator directly, so the start of each function is overwritten with a jump.
#include "probe/built_in/built_in.hpp"

#include <link.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstring>

#include "allocators/program_file.hpp"
#include "probe/built_in/moved_code.hpp"
#include "probe/hooks/other_entries.hpp"
#include "probe/hooks/real_allocator.hpp"
#include "probe/mapping_table.hpp"

namespace heapsoak::probe {
namespace {

// Near the program: a far jump to the stand-in, and the function's first instructions.
struct Bridge {
  std::array<std::uint8_t, 8> jump;
  std::uintptr_t stand_in;
  std::array<std::uint8_t, most_moved_bytes> start;
  std::uint8_t* function;
};
constexpr std::size_t most_bridges = 128;

const ProgramFile* searched_file = nullptr;
std::string_view searched_prefix;
constinit AddressRange program_code;

bool is_function(const Elf64_Sym& symbol) { return ELF64_ST_TYPE(symbol.st_info) == STT_FUNC; }

void* find_function(const char* wanted) {
  for (const Elf64_Sym& symbol : searched_file->symbols()) {
    std::string_view name = searched_file->name_of(symbol);
    if (!is_function(symbol) || !name.starts_with(searched_prefix)) continue;
    name.remove_prefix(searched_prefix.size());
    if (name == wanted) return reinterpret_cast<void*>(_r_debug.r_map->l_addr + symbol.st_value);
  }
  return nullptr;
}

// The name by which `stand_in_for_built_in` knows its arguments, or nothing. The program may have any
// function of its own, so only the names that the allocator's family or the standard has are taken.
std::string_view entry_name(std::string_view name, const ProgramFile::BuiltIn& built_in,
                            bool has_own_malloc) {
  constexpr std::array standard{"malloc",   "calloc",        "realloc",        "free",
                                "memalign", "aligned_alloc", "posix_memalign", "valloc",
                                "pvalloc",  "mallocx",       "rallocx",        "xallocx",
                                "dallocx",  "sdallocx",      "free_sized",     "free_aligned_sized"};
  const auto is_standard = [&] { return std::ranges::find(standard, name) != standard.end(); };
  if (has_own_malloc && (name.starts_with("_Znwm") || name.starts_with("_Znam")) && !name.ends_with("Pv") &&
      name.find('.') == name.npos)
    return "malloc";
  if (has_own_malloc && (name.starts_with("_ZdlPv") || name.starts_with("_ZdaPv")) && !name.ends_with("S_") &&
      name.find('.') == name.npos)
    return "free";
  if (has_own_malloc && is_standard()) return name;
  if (built_in.kind->prefixed_symbol.empty())
    return name.starts_with({built_in.kind->own_functions.front().data(), 3}) ? name : "";
  if (!name.starts_with(built_in.prefix)) return "";
  name.remove_prefix(built_in.prefix.size());
  return is_standard() ? name : "";
}

Bridge* map_bridges() {
  constexpr std::uintptr_t step = 64 * 1024;
  for (std::uintptr_t at = program_code.begin / step * step - step, tried = 0; at >= step && tried < 64;
       at -= step, ++tried) {
    if (::syscall(SYS_mmap, at, most_bridges * sizeof(Bridge), long{PROT_READ | PROT_WRITE},
                  long{MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE}, -1L, 0L) == static_cast<long>(at))
      return reinterpret_cast<Bridge*>(at);
  }
  return nullptr;
}

// Empty if one of the functions cannot be moved. One that is shorter than a jump only leads to another.
std::span<Bridge> build_bridges(const ProgramFile& file, const ProgramFile::BuiltIn& built_in) {
  searched_prefix = "";
  const bool has_own_malloc = find_function("malloc") != nullptr;
  Bridge* const bridges = map_bridges();
  std::size_t count = 0;
  for (const Elf64_Sym& symbol : bridges != nullptr ? file.symbols() : std::span<const Elf64_Sym>()) {
    auto* const function = reinterpret_cast<std::uint8_t*>(_r_debug.r_map->l_addr + symbol.st_value);
    const std::string_view name =
        is_function(symbol) ? entry_name(file.name_of(symbol), built_in, has_own_malloc) : "";
    if (name.empty() || symbol.st_size < jump_size ||
        std::ranges::count(std::span(bridges, count), function, &Bridge::function) > 0)
      continue;
    if (count == most_bridges) return {};
    Bridge& bridge = bridges[count];
    bridge = {.jump = {0xff, 0x25, 2},
              .stand_in = stand_in_for_built_in(name, bridge.start.data()),
              .function = function};
    if (bridge.stand_in == 0) continue;
    if (!move_start({function, symbol.st_size}, bridge.start.data())) return {};
    ++count;
  }
  return {bridges, count};
}

bool allow_writes(const Bridge& bridge, int protection) {
  const auto address = reinterpret_cast<std::uintptr_t>(bridge.function);
  const std::uintptr_t in_page = address % ::getpagesize();
  return ::mprotect(bridge.function - in_page, in_page + jump_size, PROT_READ | PROT_EXEC | protection) == 0;
}

// The allocator's mappings go by the address of malloc, like those of any other. Before its first request,
// the program has run nothing but the allocator's set-up.
std::uintptr_t owner_of(std::uintptr_t caller) {
  return program_code.contains(caller) && (is_in_built_in || !has_used_built_in)
             ? reinterpret_cast<std::uintptr_t>(resolved.malloc)
             : caller;
}

void claim_earlier_mappings() {
  MappingTable* table = followed_mappings();
  if (table == nullptr) return;
  const std::lock_guard guard(table->lock);
  const auto is_programs = [](const Mapping& each) { return program_code.contains(each.caller); };
  for (auto found = table->all().begin();
       (found = std::ranges::find_if(table->all(), is_programs)) != table->all().end();)
    table->add({found->range, owner_of(found->caller)});
}

}  // namespace

HookedAllocator hook_built_in_allocator() {
#if defined(__x86_64__)
  ProgramFile file("/proc/self/exe");
  const ProgramFile::BuiltIn built_in = file.built_in_allocator();
  if (built_in.kind == nullptr) return {};
  searched_file = &file;
  program_code = Library::containing(_r_debug.r_map->l_ld).value_or(Library{}).extent;
  const std::span<Bridge> bridges = build_bridges(file, built_in);
  const bool is_hooked =
      !bridges.empty() && ::mprotect(bridges.data(), bridges.size_bytes(), PROT_READ | PROT_EXEC) == 0 &&
      std::ranges::all_of(bridges, [](const Bridge& each) { return allow_writes(each, PROT_WRITE); });
  for (const Bridge& each : is_hooked ? bridges : std::span<Bridge>())
    write_jump(each.function, each.jump.data());
  for (const Bridge& each : bridges) allow_writes(each, 0);
  HookedAllocator hooked;
  if (is_hooked) {
    real();
    mapping_owner = owner_of;
    claim_earlier_mappings();
    searched_prefix = built_in.prefix;
    const AllocatorAdapter& adapter = built_in.kind->adapter;
    hooked = {built_in.kind, adapter.attach({.own_symbol = find_function}) != nullptr ? &adapter : nullptr};
  }
  searched_file = nullptr;
  return hooked;
#else
  return {};
#endif
}

}  // namespace heapsoak::probe
