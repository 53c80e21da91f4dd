#include <fmt/format.h>

#include <charconv>

#include "base/text.hpp"
#include "traffic/protocol.hpp"

namespace heapsoak::traffic {
namespace redis {
namespace {

// Takes one value off the front, and adds its texts. False unless it is whole.
bool take_value(std::string_view& rest, std::vector<std::string_view>& texts) {
  for (std::int64_t values = 1; values > 0; --values) {
    const std::size_t end = rest.find("\r\n");
    if (end == std::string_view::npos || end == 0) return false;
    const char type = rest.front();
    const std::string_view line = rest.substr(1, end - 1);
    rest.remove_prefix(end + 2);
    std::int32_t announced = -1;
    std::from_chars(line.data(), line.data() + line.size(), announced);
    const std::int64_t count = announced;
    if (std::string_view("*~>%|").find(type) != std::string_view::npos) {
      values +=
          std::max<std::int64_t>(0, count) * (type == '%' || type == '|' ? 2 : 1) + (type == '|' ? 1 : 0);
    } else if (std::string_view("$!=").find(type) == std::string_view::npos) {
      texts.push_back(line);
    } else if (count >= 0) {
      if (std::ssize(rest) < count + 2) return false;
      texts.push_back(rest.substr(0, count));
      rest.remove_prefix(count + 2);
    }
  }
  return true;
}

std::optional<Message> read_request(std::string_view bytes) {
  std::string_view rest = bytes;
  std::vector<std::string_view> words;
  if (!bytes.starts_with('*') || !take_value(rest, words) || words.empty()) return std::nullopt;
  Message message{bytes.size() - rest.size(), {{.text = std::string(words.front())}}};
  for (std::size_t index = 1; index < words.size(); ++index) {
    const auto follows = [&](std::size_t distance, std::string_view word) {
      return index >= distance && lowercase(words[index - distance].substr(0, 16)) == word;
    };
    const bool is_secret = follows(1, "auth") || follows(2, "auth") || follows(2, "auth2") ||
                           follows(1, "requirepass") || follows(1, "masterauth") ||
                           (follows(index, "acl") && words[index].starts_with('>'));
    message.parts.push_back({Part::Role::argument, "", std::string(words[index]), true, is_secret});
  }
  return message;
}

std::optional<Reply> read_reply(std::string_view bytes, std::string_view, bool) {
  std::string_view rest = bytes;
  std::vector<std::string_view> texts;
  if (!take_value(rest, texts)) return std::nullopt;
  Reply reply{bytes.size() - rest.size(), bytes.starts_with('-') || bytes.starts_with('!') ? 2 : 1};
  // A client hands back such values as an entry's id, or a cursor.
  if (!texts.empty() && reply.status == 1)
    reply.text = fmt::format("\n{}\n", texts[0].substr(0, longest_reply_text));
  return reply;
}

std::vector<std::string> name_steps(std::span<const std::vector<Part>* const> requests) {
  static constexpr std::array<std::string_view, 16> with_subcommands{
      "acl",    "client", "cluster", "command", "config",  "debug", "function", "latency",
      "memory", "module", "object",  "pubsub",  "slowlog", "xinfo", "script",   "xgroup"};
  std::vector<std::string> names;
  for (const std::vector<Part>* parts : requests) {
    std::string name = lowercase(parts->front().text);
    if (parts->size() > 1 && std::ranges::count(with_subcommands, name) > 0) name += ' ' + (*parts)[1].text;
    for (char& letter : name) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
    names.push_back(name);
  }
  return names;
}

std::string compose(std::span<const Part> parts) {
  std::string bytes = fmt::format("*{}\r\n", parts.size());
  for (const Part& part : parts) bytes += fmt::format("${}\r\n{}\r\n", part.text.size(), part.text);
  return bytes;
}

std::vector<std::string> python_arguments(std::span<const Part> parts) {
  std::vector<std::string> words;
  for (const Part& part : parts) words.push_back(part.text);
  return words;
}

constexpr std::string_view python_functions = R"py(def send(connection, *words):
    text = f"*{len(words)}\r\n" + "".join(f"${len(word)}\r\n{word}\r\n" for word in words)
    connection.sendall(text.encode("latin-1"))


def read(connection, _):
    texts, values = [], 1
    with connection.makefile(encoding="latin-1", newline="\r\n") as stream:
        while values:
            line, values = stream.readline()[:-2], values - 1
            if line[0] in "*~>%":
                values += max(0, int(line[1:])) * (2 if line[0] == "%" else 1)
            elif line != "$-1":
                texts.append(stream.read(int(line[1:]) + 2)[:-2] if line[0] in "$!=" else line[1:])
    return "\n".join(["", *texts, ""])
)py";

}  // namespace
}  // namespace redis

constinit const Protocol redis_protocol{
    .name = "Redis",
    .recognises = [](const Wire& wire) { return redis::read_request(wire.sent.bytes).has_value(); },
    .read_request = redis::read_request,
    .read_reply = redis::read_reply,
    .name_steps = redis::name_steps,
    .compose = redis::compose,
    .python_functions = redis::python_functions,
    .python_arguments = redis::python_arguments};

}  // namespace heapsoak::traffic
