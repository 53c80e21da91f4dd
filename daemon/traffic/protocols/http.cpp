#include <fmt/format.h>

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include "base/secrets.hpp"
#include "base/text.hpp"
#include "traffic/protocol.hpp"
#include "traffic/protocols/routes.hpp"

namespace heapsoak::traffic {
namespace http {
namespace {

namespace beast = boost::beast;
using Role = Part::Role;

constexpr int switching_protocols = 101;

// The bytes that it took, or nothing unless they hold a whole message.
template <typename Parser>
std::optional<std::size_t> parse(Parser& parser, std::string_view bytes, bool has_ended) {
  parser.header_limit(256 * kib);
  // It sets aside as much as a message announces.
  parser.body_limit(bytes.size());
  std::size_t used = 0;
  beast::error_code error;
  while (!parser.is_done() && !error && used < bytes.size())
    used += parser.put(boost::asio::const_buffer(bytes.data() + used, bytes.size() - used), error);
  if (!parser.is_done() && !error && has_ended && parser.is_header_done() && parser.need_eof())
    parser.put_eof(error);
  return parser.is_done() && !error ? std::optional(used) : std::nullopt;
}

void add_target(const std::string& target, std::vector<Part>& parts) {
  const std::size_t mark = target.find('?');
  for (const std::string& segment : split(target.substr(0, mark), '/'))
    parts.push_back({.role = Role::segment, .text = segment});
  if (mark == std::string::npos) return;
  for (const std::string& pair : split(target.substr(mark + 1), '&')) {
    const std::size_t equals = std::min(pair.find('='), pair.size());
    const std::string name = pair.substr(0, equals);
    // Its text keeps the equals sign, since a key may have none.
    parts.push_back({Role::query, name, pair.substr(equals), true, names_secret(name)});
  }
}

std::optional<Message> read_request(std::string_view bytes) {
  beast::http::request_parser<beast::http::string_body> parser;
  const std::optional<std::size_t> length = parse(parser, bytes, false);
  if (!length) return std::nullopt;
  const auto& request = parser.get();
  // The verb's name is the version.
  Message message{*length,
                  {{.name = request.version() == 10 ? "HTTP/1.0" : "HTTP/1.1",
                    .text = std::string(request.method_string())}}};
  add_target(std::string(request.target()), message.parts);
  for (const auto& field : request) {
    if (field.name() == beast::http::field::content_length) continue;
    const std::string name(field.name_string());
    message.parts.push_back({Role::header, name, std::string(field.value()),
                             field.name() != beast::http::field::host, names_secret(name)});
  }
  if (parser.content_length() || parser.chunked())
    message.parts.push_back({.role = Role::body, .text = request.body(), .is_optional = true});
  return message;
}

bool may_carry_value(const std::string& name) {
  const std::string lower = lowercase(name);
  return lower == "location" || lower == "etag" || lower.starts_with("x-") || lower.ends_with("-id") ||
         names_secret(name);
}

std::optional<Reply> read_reply(std::string_view bytes, std::string_view verb, bool has_ended) {
  for (std::size_t used = 0;;) {
    beast::http::response_parser<beast::http::string_body> parser;
    parser.skip(verb == "HEAD");
    const std::optional<std::size_t> length = parse(parser, bytes.substr(used), has_ended);
    if (!length) return std::nullopt;
    used += *length;
    const auto status = static_cast<int>(parser.get().result_int());
    if (status < 200 && status != switching_protocols) continue;
    Reply reply{used, status, "\n", !parser.keep_alive()};
    for (const auto& field : parser.get()) {
      if (const std::string name(field.name_string()); may_carry_value(name))
        reply.text += fmt::format("{}: {}\n", name, std::string(field.value()));
    }
    reply.text += '\n' + parser.get().body().substr(0, longest_reply_text);
    return reply;
  }
}

// After an upgrade it is another protocol.
bool recognises(const Wire& wire) {
  const std::optional<Reply> first = read_reply(wire.received.bytes, "GET", false);
  return read_request(wire.sent.bytes) && (!first || first->status != switching_protocols);
}

// The request line, the headers, an empty text, and the body if there is one.
std::vector<std::string> lines_of(std::span<const Part> parts) {
  std::vector<std::string> segments;
  std::string query;
  std::vector<std::string> lines(1);
  for (const Part& part : parts) {
    if (part.role == Role::segment) segments.push_back(part.text);
    if (part.role == Role::query) query += (query.empty() ? "?" : "&") + part.name + part.text;
    if (part.role == Role::header) lines.push_back(part.name + ": " + part.text);
    if (part.role == Role::body) lines.insert(lines.end(), {"", part.text});
  }
  lines.front() =
      fmt::format("{} {}{} {}", parts.front().text, join(segments, "/"), query, parts.front().name);
  return lines;
}

std::string compose(std::span<const Part> parts) {
  std::vector<std::string> lines = lines_of(parts);
  const bool has_body = parts.back().role == Role::body;
  std::string body = has_body ? parts.back().text : "";
  if (has_body) lines.resize(lines.size() - 2);
  if (std::ranges::any_of(lines,
                          [](auto& each) { return lowercase(each).starts_with("transfer-encoding:"); })) {
    body = (body.empty() ? "" : fmt::format("{:x}\r\n{}\r\n", body.size(), body)) + "0\r\n\r\n";
  } else if (has_body) {
    lines.push_back(fmt::format("Content-Length: {}", body.size()));
  }
  return join(lines, "\r\n") + "\r\n\r\n" + body;
}

constexpr std::string_view python_functions = R"py(def send(connection, *lines):
    """The body follows an empty line."""
    head, body = (lines[:-2], lines[-1]) if "" in lines else (lines, "")
    if any(line.lower().startswith("transfer-encoding:") for line in head):
        body = (f"{len(body):x}\r\n{body}\r\n" if body else "") + "0\r\n\r\n"
    elif "" in lines:
        head += (f"Content-Length: {len(body)}",)
    connection.sendall("\r\n".join([*head, "", body]).encode("latin-1"))
    return head[0].split()[0]


def read(connection, method):
    reply = http.client.HTTPResponse(connection, method=method)
    reply.begin()
    headers = "".join(f"{name}: {value}\n" for name, value in reply.getheaders())
    return f"\n{headers}\n" + reply.read().decode("latin-1")
)py";

}  // namespace
}  // namespace http

constinit const Protocol http_protocol{.name = "HTTP",
                                       .recognises = http::recognises,
                                       .read_request = http::read_request,
                                       .read_reply = http::read_reply,
                                       .name_steps = name_routes,
                                       .compose = http::compose,
                                       .python_imports = "http.client",
                                       .python_functions = http::python_functions,
                                       .python_arguments = http::lines_of};

}  // namespace heapsoak::traffic
