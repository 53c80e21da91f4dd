#include "record/known_sites.hpp"

#include <fnmatch.h>

#include <algorithm>

namespace heapsoak {
namespace {

// The function, which may be empty, and the place.
std::pair<std::string, std::string> halves_of_frame(std::string_view frame) {
  const std::size_t open = frame.ends_with(')') ? frame.rfind(" (") : std::string_view::npos;
  if (open == std::string_view::npos) return {"", std::string(frame)};
  std::string function(frame.substr(0, open));
  // A compiler's copies of a function come and go with its flags.
  for (const char* suffix : {".constprop.", ".isra.", ".part.", ".cold", ".lto_priv."})
    function.resize(std::min(function.find(suffix), function.size()));
  return {function, std::string(frame.substr(open + 2, frame.size() - open - 3))};
}

bool fits_entry(const std::string& entry, const std::string& text) {
  std::string pattern;
  for (std::size_t at = 0; at < entry.size(); ++at) {
    const std::string_view before = std::string_view(entry).substr(0, at);
    // It is a part of the name in "operator*", and in Go's "(*Conn).Read".
    if (entry[at] != '*' || before.ends_with("operator") || before.ends_with('(')) pattern += '\\';
    pattern += entry[at];
  }
  return !text.empty() && ::fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

// Its file with or without the line, and its library. A program's own name could be a function's too.
std::vector<std::string> names_of_place(const std::string& place) {
  const std::string file = place.substr(0, std::min(place.rfind("+0x"), place.rfind(':')));
  const std::size_t slash = file.rfind('/');
  std::vector<std::string> names{place, place.substr(slash + 1), file, file.substr(slash + 1),
                                 file.substr(0, file.find('/'))};
  std::erase_if(names,
                [](const std::string& each) { return each.find_first_of(".+-:") == std::string::npos; });
  return names;
}

}  // namespace

bool entry_matches(const std::string& entry, std::string_view frame) {
  const auto [function, place] = halves_of_frame(frame);
  std::vector<std::string> names = names_of_place(place);
  // A frame has no folders.
  const std::string file = entry.substr(entry.rfind('/') + 1);
  if (std::ranges::count(names, file) > 0) return true;
  names.emplace_back(frame);
  std::string plain = function;
  for (const std::string_view sign : {"<>", "(*", ")."}) {
    for (std::size_t at = 0; (at = plain.find(sign)) != std::string::npos;)
      plain.erase(at, sign == ")." ? 1 : 2);
  }
  for (const std::string& name : {function, plain}) {
    names.push_back(name);
    for (std::size_t at = 0; (at = name.find_first_of(":./", at)) != std::string::npos;)
      names.push_back(name.substr(++at));
  }
  return std::ranges::any_of(names, [&](const std::string& name) { return fits_entry(entry, name); });
}

bool is_known_site(const std::vector<std::string>& entries, const std::vector<std::string>& frames) {
  return std::ranges::any_of(entries, [&](const std::string& entry) {
    return std::ranges::any_of(frames, [&](const std::string& frame) { return entry_matches(entry, frame); });
  });
}

std::string entry_for(std::string_view frame) {
  const auto [function, place] = halves_of_frame(frame);
  // Every other leak is below these too.
  const bool is_too_wide = function == "main" || function == "heapsoak_call" || function == "main.main" ||
                           function.ends_with("::main");
  return function.empty() || is_too_wide ? place : function;
}

}  // namespace heapsoak
