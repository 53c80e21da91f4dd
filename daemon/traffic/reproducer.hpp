#pragma once

#include <map>

#include "traffic/recording.hpp"
#include "traffic/script.hpp"

namespace heapsoak::traffic {

struct Reproducer {
  std::string text;
  std::map<std::string, std::string> credentials;  // which it takes from the environment; never to be stored
};

// A script of Python, without packages, that plays the first scene.
Reproducer write_reproducer(const Recording& recording, const Script& script, const std::string& summary,
                            const Secrets& secrets);

// The name of the move's step, with the query keys and the headers that it keeps.
std::string describe_move(const Recording& recording, const Move& move);

// A literal of Python, for bytes as Latin-1. A long one goes on over lines that start with `indent`.
std::string python_literal(std::string_view bytes, std::string_view indent = "    ");

}  // namespace heapsoak::traffic
