#include "sites/demangle.hpp"

#include <cxxabi.h>
#include <algorithm>
#include <cstdlib>
#include <memory>

// Otherwise the header declares a basename that differs from the C library's.
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

namespace heapsoak {
namespace {

constexpr std::size_t longest_name = 300;

using Demangled = std::unique_ptr<char, decltype(&std::free)>;

// Rust's newer scheme has them, as in "parse::<u8>".
std::string without_type_arguments(std::string_view name) {
  std::string plain;
  for (int depth = 0; !name.empty(); name.remove_prefix(1)) {
    if (depth == 0 && name.starts_with("::<") && !name.starts_with("::<impl ")) {
      name.remove_prefix(2);
      depth = 1;
    } else if (depth == 0) {
      plain += name.front();
    } else if (name.starts_with("->")) {
      name.remove_prefix(1);
    } else if (name.front() == '<' || name.front() == '>') {
      depth += name.front() == '<' ? 1 : -1;
    }
  }
  return plain;
}

}  // namespace

std::string readable_symbol(std::string_view symbol) {
  // What follows is a version, or marks a part that the compiler has split off.
  std::string name(symbol.substr(0, std::min(symbol.find('@'), symbol.find(".llvm."))));
  if (const Demangled rust{::rust_demangle(name.c_str(), 0), std::free})
    return without_type_arguments(rust.get()).substr(0, longest_name);
  if (!name.starts_with("_Z")) return name.substr(0, longest_name);
  name.resize(std::min(name.find('.'), name.size()));
  if (const Demangled whole{abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free})
    name = name.starts_with("_ZTV") ? whole.get() : short_function_name(whole.get());
  return name.substr(0, longest_name);
}

std::string short_function_name(std::string_view demangled) {
  constexpr std::string_view unnamed = "(anonymous namespace)::";
  constexpr std::string_view keyword = "operator";
  std::string name;
  int depth = 0;
  bool is_operator = false;
  for (std::string_view rest = demangled; !rest.empty();) {
    std::size_t taken = 1;
    if (rest.starts_with(unnamed)) {
      taken = unnamed.size();
    } else if (rest.starts_with("[abi:")) {
      taken = std::min(rest.find(']'), rest.size() - 1) + 1;
    } else if (rest.starts_with(keyword) && (name.empty() || name.back() == ':') && depth == 0) {
      // Its brackets are part of its name.
      taken = rest.starts_with("operator()")
                  ? keyword.size() + 2
                  : std::min(rest.find_first_not_of("<>=-", keyword.size()), rest.size());
      name += rest.substr(0, taken);
      is_operator = true;
    } else if (rest[0] == '<' || rest[0] == '(') {
      if (depth++ == 0 && rest[0] == '<') name += "<>";
    } else if (rest[0] == '>' || rest[0] == ')') {
      depth = std::max(0, depth - 1);
    } else if (depth == 0 && (rest.starts_with(" const") || rest.starts_with(" &"))) {
      taken = std::min(rest.find(':'), rest.size());
    } else if (depth == 0 && rest[0] == ' ' && !is_operator) {
      name.clear();  // that was the type of the result
    } else if (depth == 0) {
      name += rest[0];
    }
    rest.remove_prefix(taken);
  }
  return name.empty() ? std::string(demangled) : name;
}

}  // namespace heapsoak
