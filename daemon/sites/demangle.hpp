#pragma once

#include <string>

namespace heapsoak {

// A symbol of C, C++ or Rust as its source has it, without arguments and cut to a readable length.
std::string readable_symbol(std::string_view symbol);

// "ns::Type<int>::grow(long) const" as "ns::Type<>::grow".
std::string short_function_name(std::string_view demangled);

}  // namespace heapsoak
