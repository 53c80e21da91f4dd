#pragma once

#include <span>

namespace heapsoak::probe {

// Each library that has this hook defines this: the options for a JVM that is about to start, one to a line,
// or null. They come before the program's own, which then win.
const char* options_for_jvm(std::span<char*> words, int version, bool is_tool);

}  // namespace heapsoak::probe
