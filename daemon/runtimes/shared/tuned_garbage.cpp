#include "runtimes/shared/tuned_garbage.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/files.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "inspect/remote_memory.hpp"

namespace heapsoak::runtimes {
namespace {

constexpr double most_tuned_bytes = 1024.0 * gib;
constexpr std::uintptr_t searched_bytes_of_area = 16 * mib;
constexpr std::size_t most_searched_bytes = 48 * mib;
constexpr std::size_t longest_setting = 40;

double highest_value_of(const std::string& name, const std::string& text) {
  double highest = 0;
  for (std::size_t at = text.find(name); at != std::string::npos; at = text.find(name, at + 1)) {
    char* end = nullptr;
    const auto number = static_cast<double>(std::strtoll(text.c_str() + at + name.size(), &end, 0));
    const std::size_t prefix = std::string_view("kmg").find(*end);
    highest =
        std::max(highest, prefix == std::string_view::npos ? number : number * std::pow(1024, prefix + 1));
  }
  return highest;
}

// Each "=" that a digit follows, with what is around it.
void add_assignments_in(std::string_view memory, std::string& found) {
  for (std::size_t at = 0;
       found.size() < most_searched_bytes && (at = memory.find('=', at + 1)) < memory.size() - 1;) {
    if (std::isdigit(static_cast<unsigned char>(memory[at + 1])) == 0) continue;
    found += memory.substr(at - std::min(at, longest_setting), 2 * longest_setting);
    found += '\0';
  }
}

// A title overwrites the arguments and variables, of which the runtime has made copies. Those are among its
// first blocks: at the start of the heap, or in the highest of its mappings.
std::string assignments_in_first_blocks(const RuntimeProcess& process) {
  RemoteMemory memory(process.thread);
  std::string found;
  std::size_t searched = 0;
  const auto search = [&](std::uintptr_t, std::span<const std::uintptr_t> words) {
    searched += words.size_bytes();
    add_assignments_in({reinterpret_cast<const char*>(words.data()), words.size_bytes()}, found);
  };
  if (const auto heap = std::ranges::find(process.areas, "[heap]", &MemoryArea::name);
      heap != process.areas.end())
    memory.each_word_in(
        {heap->range.begin, std::min(heap->range.end, heap->range.begin + searched_bytes_of_area)}, search);
  for (std::size_t i = process.areas.size(); i-- > 0 && searched < most_searched_bytes;) {
    const MemoryArea& area = process.areas[i];
    if (area.inode != 0 || area.permissions != "rw-p" || area.name == "[heap]") continue;
    memory.each_word_in(
        {area.range.end - std::min<std::uintptr_t>(area.size(), searched_bytes_of_area), area.range.end},
        search);
  }
  return found;
}

}  // namespace

std::int64_t tuned_garbage_in(std::string text, const KnownRuntime& runtime) {
  text = lowercase(text);
  std::ranges::replace(text, '-', '_');
  double bytes = 0;
  for (const GarbageSetting& setting : runtime.garbage.settings) {
    double highest = 0;
    for (const std::string& name : split(setting.names, ' '))
      highest = std::max(highest, highest_value_of(name + "=", text));
    bytes += highest * static_cast<double>(setting.bytes_for_each);
  }
  return std::llround(std::min(bytes, most_tuned_bytes));
}

std::int64_t tuned_garbage_of(const RuntimeProcess& process, const KnownRuntime& runtime) {
  if (runtime.garbage.settings.empty()) return 0;
  const auto text_of = [&](const char* file) {
    return try_read_file(fmt::format("/proc/{}/{}", process.thread, file)).value_or("");
  };
  const std::string arguments = text_of("cmdline");
  const bool has_title =
      arguments.find_first_not_of(std::string_view("\0 ", 2), arguments.find('\0')) == std::string::npos;
  return tuned_garbage_in(
      text_of("environ") + arguments + (has_title ? assignments_in_first_blocks(process) : ""), runtime);
}

}  // namespace heapsoak::runtimes
