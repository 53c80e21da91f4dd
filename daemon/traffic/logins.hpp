#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace heapsoak::traffic {

// Anything shorter is in a request by chance.
inline constexpr std::size_t shortest_credential = 4;

// Those that are known from elsewhere than the traffic.
struct Secrets {
  std::vector<std::string> values;
  // The load's, by name. In bytes that are not read, nothing tells which of them is a password.
  std::map<std::string, std::string> variables;
};

// The values that follow a secret's name, each with that name if it is known: in a form, a multipart body,
// JSON (also within a string), GraphQL, XML or a header.
std::map<std::string, std::string> named_secrets_in(std::string_view text);

// Of PostgreSQL's password message or MQTT's CONNECT, if the bytes begin with one. Otherwise it is empty.
std::string password_in(std::string_view turn);

}  // namespace heapsoak::traffic
