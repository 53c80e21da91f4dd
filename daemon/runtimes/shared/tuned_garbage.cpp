#include "runtimes/shared/tuned_garbage.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/files.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace heapsoak::runtimes {
namespace {

constexpr double most_tuned_bytes = 1024.0 * gib;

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

std::int64_t tuned_garbage_of(pid_t thread, const KnownRuntime& runtime) {
  if (runtime.garbage.settings.empty()) return 0;
  const auto text_of = [&](const char* file) {
    return try_read_file(fmt::format("/proc/{}/{}", thread, file)).value_or("");
  };
  return tuned_garbage_in(text_of("environ") + text_of("cmdline"), runtime);
}

}  // namespace heapsoak::runtimes
