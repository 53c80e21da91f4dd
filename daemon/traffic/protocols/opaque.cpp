// Any other protocol. A connection is replayed as it was, turn by turn.
#include <fmt/format.h>

#include <set>

#include "traffic/protocol.hpp"

namespace heapsoak::traffic {
namespace opaque {
namespace {

constexpr std::size_t opening_length = 16;
// A byte that takes more values than this is a length or an id, and no sort of connection.
constexpr std::size_t most_sorts = 6;
constexpr std::size_t most_counted_turns = 8;

std::string_view opening_of(const std::vector<Part>& parts) {
  const auto first = std::ranges::find_if(parts, [](const Part& each) { return !each.text.empty(); });
  return first == parts.end() ? "" : std::string_view(first->text).substr(0, opening_length);
}

std::vector<std::string> name_steps(std::span<const std::vector<Part>* const> requests) {
  std::array<std::set<char>, opening_length> seen;
  for (const std::vector<Part>* parts : requests) {
    const std::string_view opening = opening_of(*parts);
    for (std::size_t place = 0; place < opening.size(); ++place) seen[place].insert(opening[place]);
  }
  std::vector<std::string> names;
  for (const std::vector<Part>* parts : requests) {
    std::string text;
    for (std::size_t place = 0; const unsigned char byte : opening_of(*parts)) {
      const bool is_plain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
      text += seen[place++].size() > most_sorts ? "?"
              : is_plain                        ? std::string(1, static_cast<char>(byte))
                                                : fmt::format("\\x{:02x}", byte);
    }
    const auto turns = static_cast<std::size_t>(
        std::ranges::count_if(*parts, [](auto& each) { return !each.text.empty(); }));
    names.push_back(turns == 0
                        ? "a connection that sends nothing"
                        : fmt::format("a connection of {}{} that opens with \"{}\"",
                                      turns > most_counted_turns ? "over " : "",
                                      format_count(std::min(turns, most_counted_turns), "message"), text));
  }
  return names;
}

constexpr std::string_view python_functions = R"py(def say(connection, text, awaited_bytes, patience):
    connection.sendall(text.encode("latin-1"))
    while awaited_bytes > 0 and select.select([connection], [], [], patience)[0]:
        awaited_bytes -= len(connection.recv(65536)) or awaited_bytes
)py";

}  // namespace
}  // namespace opaque

constinit const Protocol opaque_protocol{.name = "TCP",
                                         .recognises = [](const Wire&) { return true; },
                                         .name_steps = opaque::name_steps,
                                         .python_imports = "select",
                                         .python_functions = opaque::python_functions};

}  // namespace heapsoak::traffic
