// A command is a line, and so is its reply. Those of memcached that bring a block of data are known.
#include <charconv>

#include "base/secrets.hpp"
#include "base/text.hpp"
#include "traffic/protocol.hpp"

namespace heapsoak::traffic {
namespace lines {
namespace {

// The first word of a line that a block follows, and which word has its length.
struct Announcer {
  std::string_view verb;
  std::size_t place;
};

constexpr std::array<Announcer, 7> commands_with_block{
    {{"set", 4}, {"add", 4}, {"replace", 4}, {"append", 4}, {"prepend", 4}, {"cas", 4}, {"ms", 2}}};
constexpr std::array<Announcer, 2> replies_with_block{{{"VALUE", 3}, {"VA", 1}}};
constexpr std::array<std::string_view, 3> replies_with_more{"VALUE", "STAT", "ITEM"};

struct Line {
  std::vector<std::string> words;
  std::string ending;
  std::optional<std::string_view> block;
  std::size_t length = 0;  // with the block
};

std::optional<Line> read_line(std::string_view bytes, std::span<const Announcer> announcers) {
  const std::size_t end = bytes.find('\n');
  if (end == std::string_view::npos) return std::nullopt;
  Line line{.ending = end > 0 && bytes[end - 1] == '\r' ? "\r\n" : "\n", .length = end + 1};
  line.words = split(bytes.substr(0, line.length - line.ending.size()), ' ');
  if (line.words.empty()) line.words.emplace_back();
  const auto announcer = std::ranges::find(announcers, line.words.front(), &Announcer::verb);
  if (announcer == announcers.end() || announcer->place >= line.words.size()) return line;
  const std::string& word = line.words[announcer->place];
  std::uint32_t size = 0;
  if (std::from_chars(word.data(), word.data() + word.size(), size).ec != std::errc()) return line;
  if (bytes.size() < line.length + size + 2) return std::nullopt;
  if (bytes.substr(line.length + size, 2) != "\r\n") return line;
  line.block = bytes.substr(line.length, size);
  line.length += size + 2;
  return line;
}

std::optional<Message> read_request(std::string_view bytes) {
  const std::optional<Line> line = read_line(bytes, commands_with_block);
  if (!line) return std::nullopt;
  const std::string& verb = line->words.front();
  // The verb's name is the line's ending.
  Message message{line->length, {{.name = line->ending, .text = verb}}};
  const bool logs_in = names_secret(verb) || lowercase(verb) == "login";
  for (const std::string& word : std::span(line->words).subspan(1)) {
    message.parts.push_back({Part::Role::argument, "", word, !line->block, logs_in});
    message.is_silent = message.is_silent || word == "noreply" || (word == "q" && verb.starts_with('m'));
  }
  if (line->block)
    message.parts.push_back(
        {.role = Part::Role::body, .text = std::string(*line->block), .has_fixed_length = true});
  return message;
}

std::optional<Reply> read_reply(std::string_view bytes, std::string_view, bool) {
  for (std::size_t used = 0;;) {
    const std::optional<Line> line = read_line(bytes.substr(used), replies_with_block);
    if (!line) return std::nullopt;
    used += line->length;
    const std::string& first = line->words.front();
    if (std::ranges::count(replies_with_more, first) > 0) continue;
    const bool is_error = first.find("ERR") != std::string::npos;
    return Reply{used, is_error ? 2 : 1,
                 '\n' + std::string(bytes.substr(0, std::min(used, longest_reply_text)))};
  }
}

bool recognises(const Wire& wire) {
  const std::optional<Line> first = read_line(wire.sent.bytes, {});
  if (!first || first->words.front().empty()) return false;
  const auto is_text = [](unsigned char each) { return each >= ' ' || each == '\t'; };
  const std::string text = join(first->words, " ");
  const Stream& received = wire.received;
  return std::ranges::all_of(text, is_text) && text.find(" HTTP/") == std::string::npos &&
         (received.bytes.empty() ||
          (received.time_of(0) > wire.sent.time_of(0) && is_text(received.bytes[0])));
}

std::vector<std::string> name_steps(std::span<const std::vector<Part>* const> requests) {
  const auto is_letter = [](unsigned char each) { return std::isalpha(each) != 0 || each == '_'; };
  std::vector<std::string> names;
  for (const std::vector<Part>* parts : requests) {
    const std::string& verb = parts->front().text;
    const auto begin = std::ranges::find_if(verb, is_letter);
    const std::string name(begin, std::find_if_not(begin, verb.end(), is_letter));
    names.push_back(name.empty() || name.size() > 32 ? "a line" : name);
  }
  return names;
}

std::string compose(std::span<const Part> parts) {
  std::string line = parts.front().text;
  for (const Part& part : parts) line += part.role == Part::Role::argument ? ' ' + part.text : "";
  return line + parts.front().name +
         (parts.back().role == Part::Role::body ? parts.back().text + "\r\n" : "");
}

constexpr std::string_view python_functions = R"py(def send(connection, text):
    connection.sendall(text.encode("latin-1"))


def read(connection, _):
    text = "\n"
    with connection.makefile(encoding="latin-1", newline="\n") as stream:
        while True:
            line = stream.readline()
            words = line.split() or [""]
            size = {"VALUE": words[3:], "VA": words[1:]}.get(words[0])
            text += line + (stream.read(int(size[0]) + 2) if size else "")
            if words[0] not in ("VALUE", "STAT", "ITEM"):
                return text
)py";

}  // namespace
}  // namespace lines

constinit const Protocol line_protocol{
    .name = "lines",
    .recognises = lines::recognises,
    .read_request = lines::read_request,
    .read_reply = lines::read_reply,
    .name_steps = lines::name_steps,
    .compose = lines::compose,
    .python_functions = lines::python_functions,
    .python_arguments = [](std::span<const Part> parts) { return std::vector{lines::compose(parts)}; }};

}  // namespace heapsoak::traffic
