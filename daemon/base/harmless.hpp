#pragma once

#include <string_view>

namespace heapsoak {

// True if a text without blanks is made of nothing but flags' names, numbers, sizes, times, placeholders and
// plain words, as "-Xmx256m", "app:app", "set,get" and "127.0.0.1:{port}" are. Anything else may be a secret.
bool is_plainly_harmless(std::string_view text);

}  // namespace heapsoak
