#pragma once

#include <array>

#include "base/masked_words.hpp"
#include "base/units.hpp"

namespace heapsoak {

class Value;

enum class ReadyKind { none, port, http, output, command };

inline constexpr std::array<std::string_view, 5> ready_names{"none", "port", "http", "output", "command"};

constexpr std::string_view name_of(ReadyKind kind) { return ready_names.at(static_cast<std::size_t>(kind)); }

// How to tell that a program can take its load.
struct Readiness {
  ReadyKind kind = ReadyKind::none;
  std::vector<std::string> words;  // a host, a port and perhaps a path; a text; or a command
  Duration timeout = std::chrono::seconds(30);
  bool is_chosen = true;  // by the user; otherwise it follows from the placeholders

  FirstWord first_word() const {
    return kind == ReadyKind::command ? FirstWord::program : FirstWord::argument;
  }
  bool approaches() const { return kind != ReadyKind::none && kind != ReadyKind::output; }
};

// Throws an Error that quotes the text.
Readiness parse_readiness(std::string_view text);
// The opposite.
std::string flag_for(const Readiness& ready);

Readiness read_readiness(const Value& value);

}  // namespace heapsoak
