// The main function of `java` hands its words to this one of the JDK's. JAVA_TOOL_OPTIONS would reach every
// JVM, and makes each print a line.
#include "probe/moments/jvm_launch.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace {

// Null if the words are to stay as they are.
char** with_options(const char* asked, std::span<char*> words, int& count) {
  // The launcher may execute itself again with the words that it was given.
  if (asked == nullptr ||
      (words.size() > 1 && std::string_view(words[1]) == std::string_view(asked, std::strcspn(asked, "\n"))))
    return nullptr;
  const std::size_t most_words = words.size() + std::ranges::count(std::string_view(asked), '\n') + 2;
  auto* const all = static_cast<char**>(std::calloc(1, most_words * sizeof(char*) + std::strlen(asked) + 1));
  if (all == nullptr) return nullptr;
  char* options = std::strcpy(reinterpret_cast<char*>(all + most_words), asked);
  char** end = all;
  *end++ = words.front();
  while (options != nullptr) *end++ = ::strsep(&options, "\n");
  count = static_cast<int>(std::ranges::copy(words.subspan(1), end).out - all);
  return all;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] int JLI_Launch(  // NOLINT(readability-identifier-naming)
    int count, char** words, int tool_count, const char** tool_words, int class_path_count,
    const char** class_path, const char* version, const char* short_version, const char* program,
    const char* launcher, unsigned char is_tool, unsigned char expands_class_path, unsigned char is_windowed,
    int policy) {
  if (const std::span given(words, static_cast<std::size_t>(count)); count > 0 && version != nullptr) {
    const char* options = heapsoak::probe::options_for_jvm(given, std::atoi(version), is_tool != 0);
    if (char** more = with_options(options, given, count)) words = more;
  }
  auto* const launch = reinterpret_cast<decltype(&JLI_Launch)>(::dlsym(RTLD_NEXT, "JLI_Launch"));
  return launch(count, words, tool_count, tool_words, class_path_count, class_path, version, short_version,
                program, launcher, is_tool, expands_class_path, is_windowed, policy);
}
