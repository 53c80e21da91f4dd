#include "config/command/readiness.hpp"

#include <algorithm>
#include <charconv>

#include "config/command/command_line.hpp"
#include "config/command/placeholders.hpp"
#include "config/plan.hpp"
#include "config/shell_words.hpp"
#include "net/url.hpp"

namespace heapsoak {
namespace {

bool is_port(std::string_view text) {
  std::uint16_t port = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), port);
  return is_port_placeholder(text) || (error == std::errc() && end == text.data() + text.size() && port != 0);
}

// A host, which is empty for loopback, and a port.
std::optional<std::vector<std::string>> parse_place(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  std::string_view host = colon == std::string_view::npos ? "" : text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (!is_port(text.substr(colon + 1)) || host.find_first_of("/@ ") != std::string_view::npos)
    return std::nullopt;
  return {{std::string(host), std::string(text.substr(colon + 1))}};
}

Readiness parse_url(std::string_view text) {
  constexpr std::string_view scheme = "http://";
  if (!text.starts_with(scheme))
    fail("'{}' does not start with http://; for anything else use a command, such as curl",
         mask_unclear(text));
  // A port must be a number for the URL to be read.
  const std::size_t place_end = std::min(text.find_first_of("/?#", scheme.size()), text.size());
  const std::size_t port_begin = text.rfind(':', place_end - 1) + 1;
  const std::string port(text.substr(port_begin, place_end - port_begin));
  const bool is_given_port = is_port_placeholder(port);
  const net::Url url(is_given_port ? std::string(text).replace(port_begin, port.size(), "1")
                                   : std::string(text));
  auto words =
      parse_place(url.part(CURLUPART_HOST) + ":" + (is_given_port ? port : url.part(CURLUPART_PORT)));
  if (!words || !url.part(CURLUPART_USER).empty())
    fail("'{}' is not a URL such as http://127.0.0.1:{{port}}/health", mask_unclear(text));
  const std::string query = url.part(CURLUPART_QUERY);
  words->push_back(url.part(CURLUPART_PATH) + (query.empty() ? "" : "?" + query));
  return {ReadyKind::http, *words};
}

Readiness wait_for_output(std::string_view text) {
  if (text.empty()) fail("the text to wait for is empty");
  return {ReadyKind::output, {std::string(text)}};
}

}  // namespace

Readiness parse_readiness(std::string_view text) {
  const std::string_view after_colon = text.substr(text.find(':') + 1);
  if (text == "none") return {};
  if (text.starts_with("output:")) return wait_for_output(after_colon);
  if (text.starts_with("command:")) return {ReadyKind::command, parse_command_line(after_colon)};
  if (text.find("://") != std::string_view::npos) return parse_url(text);
  const std::string_view place = text == "port" ? "{port}" : text.starts_with("port:") ? after_colon : text;
  if (const auto words = parse_place(place)) return {ReadyKind::port, *words};
  fail("'{}' is none of: port, PORT, HOST:PORT, http://HOST:PORT/PATH, output:TEXT, command:CMD, none",
       mask_unclear(text));
}

std::string flag_for(const Readiness& ready) {
  const std::vector<std::string>& words = ready.words;
  if (ready.kind == ReadyKind::none || words.empty()) return "none";
  if (ready.kind == ReadyKind::output) return "output:" + words.front();
  if (ready.kind == ReadyKind::command) return "command:" + join_shell_words(words);
  const std::string host = words[0].find(':') == std::string::npos ? words[0] : "[" + words[0] + "]";
  const std::string place = host.empty() ? words.at(1) : host + ":" + words.at(1);
  return ready.kind == ReadyKind::http ? "http://" + place + words.at(2) : place;
}

Readiness read_readiness(const Value& value) {
  if (!value.is_map()) return value.as(parse_readiness);
  if (std::ranges::any_of(value.entries(), [](const Value& each) { return each.key().starts_with("port."); }))
    text_for_program(value);
  value.allow_only({"port", "http", "output", "command", "timeout"});
  std::optional<Readiness> ready;
  for (const Value& entry : value.entries()) {
    if (entry.key() == "timeout") continue;
    if (ready) entry.reject("`ready` takes one of port, http, output and command");
    if (entry.key() == "command") {
      ready = {ReadyKind::command, read_command_line(entry)};
    } else if (entry.key() == "port") {
      const auto place = parse_place(text_for_program(entry));
      if (!place)
        entry.reject(fmt::format("'{}' is neither a port nor HOST:PORT", mask_unclear(entry.text())));
      ready = {ReadyKind::port, *place};
    } else {
      ready = entry.as(entry.key() == "http" ? parse_url : wait_for_output);
    }
  }
  if (!ready) ready = {.is_chosen = false};
  if (const auto timeout = value.find("timeout")) ready->timeout = timeout->as(parse_run_length);
  return *ready;
}

}  // namespace heapsoak
