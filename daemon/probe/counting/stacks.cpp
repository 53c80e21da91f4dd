#include "probe/counting/stacks.hpp"

#include <dlfcn.h>
#include <link.h>

#include <cstdio>
#include <cstring>
#include <string_view>

#include "probe/build_id.hpp"
#include "probe/counting/process.hpp"
#include "probe/unwinding/unwind.hpp"

namespace heapsoak::probe {
namespace {

constexpr std::size_t stack_probes = 16;

// As a name that means the same file in another process.
void write_path(const char* name, CodeFile& file) {
  constexpr std::string_view own_folder = "/proc/self/";
  std::span<char> room(file.path);
  std::ranges::fill(room, '\0');
  if (*name == '\0') {
    ::syscall(SYS_readlinkat, -1, "/proc/self/exe", room.data(), room.size() - 1);
  } else if (std::string_view(name).starts_with(own_folder)) {
    std::snprintf(room.data(), room.size(), "/proc/%d/%s", ::getpid(), name + own_folder.size());
  } else {
    if (*name != '/' && ::getcwd(room.data(), room.size() / 2) != nullptr)
      room[std::strlen(room.data())] = '/';
    room = room.subspan(std::strlen(room.data()));
    std::snprintf(room.data(), room.size(), "%s", name);
  }
}

// Frees the slots of files that no live stack has, as after many reloads of a module.
void sweep_code_files(Region& region, std::span<const Frame> in_hand) {
  std::array<bool, Region::most_code_files> used{};
  for (const Frame frame : in_hand) used[frame >> frame_library_shift] = true;
  for (std::size_t slot = 1; slot < Region::most_stacks; ++slot) {
    if (region.stacks[slot].live_bytes == 0) region.stacks[slot].key = 0;
    if (region.stacks[slot].key == 0) continue;
    for (const Frame frame : region.frames[slot]) used[frame >> frame_library_shift] = true;
  }
  for (std::size_t slot = 1; slot < used.size(); ++slot) {
    if (!used[slot]) region.code_files[slot].key = 0;
  }
}

// 0 if there is no room.
std::size_t code_file_slot(Region& region, const dl_find_object& object, std::span<const Frame> in_hand) {
  const char* name = object.dlfo_link_map->l_name;
  const std::span<const std::uint8_t> build_id = build_id_of(object);
  std::uint64_t key = 1;
  for (const std::uint8_t byte : build_id) key = mix(key, byte);
  for (const char letter : std::string_view(build_id.empty() ? name : "")) key = mix(key, letter);
  key |= 1;
  const std::span<CodeFile> files = std::span(region.code_files).subspan(1);
  auto file =
      std::ranges::find_if(files, [&](const CodeFile& each) { return each.key == key || each.key == 0; });
  if (file == files.end()) {
    sweep_code_files(region, in_hand);
    file = std::ranges::find(files, 0, &CodeFile::key);
  }
  if (file == files.end()) return 0;
  if (file->key == 0) {
    write_path(name, *file);
    std::ranges::copy(build_id, file->build_id.begin());
    file->build_id_size = build_id.size();
    file->key = key;
  }
  return file - files.begin() + 1;
}

std::uint32_t stack_slot(Region& region, std::uint64_t key, const Frames& frames) {
  std::uint32_t spare = 0;
  for (std::size_t tried = 0; tried < stack_probes; ++tried) {
    const auto slot = static_cast<std::uint32_t>(1 + (key / 8 + tried) % (Region::most_stacks - 1));
    const StackTotals& stack = region.stacks[slot];
    if (stack.key == key) return slot;
    if (stack.live_bytes == 0 && (spare == 0 || stack.key == 0)) spare = slot;
    if (stack.key == 0) break;
  }
  if (spare == 0) return 0;
  StackTotals& stack = region.stacks[spare];
  stack.key = 0;
  stack.live_blocks = stack.variance = stack.freed_variance = 0;
  region.frames[spare] = frames;
  stack.key = key;
  region.mark_stack_used(spare);
  return spare;
}

}  // namespace

CapturedStack::CapturedStack() {
  const auto add_frame = [](_Unwind_Context* context, void* self) {
    auto& stack = *static_cast<CapturedStack*>(self);
    int is_signal_frame = 0;
    const std::uintptr_t next = _Unwind_GetIPInfo(context, &is_signal_frame);
    if (next == 0) return _URC_END_OF_STACK;
    // A return address may already belong to the next line.
    if (!process.region->identity.own_extent.contains(next))
      stack.addresses_[stack.count_++] = is_signal_frame != 0 ? next : next - 1;
    for (const auto* place = first_go_frame(context); place != nullptr && stack.count_ < most_frames;
         place = next_go_frame(place))
      stack.addresses_[stack.count_++] = *place - 1;
    return stack.count_ < most_frames ? _URC_NO_REASON : _URC_END_OF_STACK;
  };
  unwind(add_frame, this);
}

std::uint32_t CapturedStack::enter_into(Region& region, SiteKind kind) const {
  Frames frames{};
  std::uint64_t key = 0;
  dl_find_object object{};
  std::size_t file = 0;
  for (std::size_t index = 0; index < count_; ++index) {
    auto* address = reinterpret_cast<void*>(addresses_[index]);
    if (address < object.dlfo_map_start || address >= object.dlfo_map_end) {
      // Code that a runtime has compiled is in no file, and ends the stack.
      if (::_dl_find_object(address, &object) != 0) break;
      file = code_file_slot(region, object, frames);
    }
    if (file == 0) break;
    const std::uintptr_t in_file = addresses_[index] - object.dlfo_link_map->l_addr;
    frames[index] = Frame{file} << frame_library_shift | (in_file & frame_address_mask);
    key = mix(mix(key, region.code_files[file].key), in_file);
  }
  return frames.front() != 0 ? stack_slot(region, stack_key(key, kind), frames) : 0;
}

}  // namespace heapsoak::probe
