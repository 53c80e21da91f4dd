#include "base/proc.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace heapsoak {

std::optional<std::string_view> proc_field(std::string_view text, std::string_view key) {
  for (std::size_t at = text.find(key); at != std::string_view::npos; at = text.find(key, at + 1)) {
    if (at > 0 && text[at - 1] != '\n') continue;
    std::string_view rest = text.substr(at + key.size());
    rest = rest.substr(0, rest.find('\n'));
    const std::size_t colon = rest.find_first_not_of(" \t");
    if (colon == std::string_view::npos || rest[colon] != ':') continue;
    return rest.substr(std::min(rest.size(), rest.find_first_not_of(" \t", colon + 1)));
  }
  return std::nullopt;
}

std::optional<std::int64_t> proc_bytes(std::string_view text, std::string_view key) {
  const auto field = proc_field(text, key);
  std::int64_t kibibytes = 0;
  if (!field || !field->ends_with("kB")) return std::nullopt;
  if (std::from_chars(field->data(), field->data() + field->size(), kibibytes).ec != std::errc())
    return std::nullopt;
  return kibibytes * 1024;
}

std::optional<MemoryStatus> parse_memory_status(std::string_view status) {
  const auto resident = proc_bytes(status, "VmRSS");
  const auto peak = proc_bytes(status, "VmHWM");
  const auto anonymous = proc_bytes(status, "RssAnon");
  if (!resident || !peak || !anonymous) return std::nullopt;
  const auto swapped = proc_bytes(status, "VmSwap");
  return MemoryStatus{*resident,
                      std::max(*peak, *resident),
                      *anonymous,
                      proc_bytes(status, "RssFile").value_or(0),
                      proc_bytes(status, "RssShmem").value_or(0),
                      swapped ? Figure(*swapped) : Figure()};
}

std::optional<MemoryStatus> read_memory_status(int status_descriptor) {
  // The list of groups comes before the sizes, and can be long.
  std::array<char, 16384> text;
  const ssize_t length = ::pread(status_descriptor, text.data(), text.size(), 0);
  if (length <= 0) return std::nullopt;
  return parse_memory_status({text.data(), static_cast<std::size_t>(length)});
}

}  // namespace heapsoak
