#pragma once

#include <array>
#include <span>

#include "traffic/wire.hpp"

namespace heapsoak::traffic {

// What a client waits for before it goes on.
struct Await {
  std::size_t bytes = 0;
  Duration time{};  // that they took in the recording

  // A reply's length may differ from the recorded one.
  Duration patience() const { return 2 * time + std::chrono::milliseconds(100); }
};

// A piece of a request that can change, or be left out, by itself.
struct Part {
  enum class Role { verb, segment, query, header, argument, body, turn };
  // A stretch of the text that is another in each replay.
  struct Use {
    std::size_t place = 0;
    std::size_t length = 0;
    std::size_t variable = 0;
  };

  Role role = Role::verb;
  std::string name;  // of a query's key or a header
  std::string text;
  bool is_optional = false;
  bool is_secret = false;
  bool has_fixed_length = false;
  Await await;  // of a turn
  std::vector<Use> uses;
};

struct Message {
  std::size_t length = 0;
  std::vector<Part> parts;  // the first is its verb, which is empty if it is made of turns
  bool is_silent = false;   // it may well get no reply
};

struct Reply {
  std::size_t length = 0;
  int status = 0;    // replies of one status mean the same
  std::string text;  // in which a later request can find a value
  bool closes = false;
};

// All that heapsoak knows of one protocol. Each has a file in protocols/, and a row in `all_protocols`.
struct Protocol {
  std::string_view name;
  bool (*recognises)(const Wire& wire);
  // These two give nothing if the bytes hold no whole one. Without them, a connection is one request of
  // turns.
  std::optional<Message> (*read_request)(std::string_view bytes) = nullptr;
  std::optional<Reply> (*read_reply)(std::string_view bytes, std::string_view verb, bool has_ended) = nullptr;
  // The name of each request's step. It sees them all, and so what varies.
  std::vector<std::string> (*name_steps)(std::span<const std::vector<Part>* const> requests);
  std::string (*compose)(std::span<const Part> parts) = nullptr;

  // For a reproducer: Python that defines `send(connection, ...)` and `read(connection, sent)`, or for turns
  // `say`,
  std::string_view python_imports;
  std::string_view python_functions;
  // and the texts that `send` is given after the connection.
  std::vector<std::string> (*python_arguments)(std::span<const Part> parts) = nullptr;
};

extern const Protocol http_protocol;
extern const Protocol redis_protocol;
extern const Protocol line_protocol;
extern const Protocol opaque_protocol;

// The first that recognises a connection reads it.
inline constexpr std::array all_protocols{&http_protocol, &redis_protocol, &line_protocol, &opaque_protocol};

// Of a reply, no more is searched for values.
inline constexpr std::size_t longest_reply_text = 8 * kib;

}  // namespace heapsoak::traffic
