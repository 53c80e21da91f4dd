#pragma once

#include <string>

namespace heapsoak {

// Stands for bytes that are no text in the encoding. Unlike U+FFFD, it is no character that a file holds.
inline constexpr std::string_view undecodable = "\uFFFF";

// A file's bytes as UTF-8. A byte-order mark overrides `encoding`. Throws an Error if that is unknown.
std::string decode_text(std::string_view bytes, const std::string& encoding = "UTF-8");

}  // namespace heapsoak
