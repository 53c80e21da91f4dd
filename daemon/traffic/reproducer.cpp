#include "traffic/reproducer.hpp"

#include <fmt/format.h>

#include "base/secrets.hpp"
#include "base/text.hpp"
#include "traffic/logins.hpp"
#include "traffic/replayer.hpp"
#include "traffic/slots.hpp"
#include "traffic/variables.hpp"

namespace heapsoak::traffic {
namespace {

// While parts are put together, these stand around the name of a variable. A request that holds them by
// chance is too unlikely.
constexpr std::string_view name_begins = "\x01\xFEheapsoak(";
constexpr std::string_view name_ends = ")\xFE\x01";
constexpr std::size_t widest_literal = 96;

std::string stand_in(const std::string& name) { return fmt::format("{}{}{}", name_begins, name, name_ends); }

std::string as_variable(std::string_view title) {
  std::string name;
  for (const unsigned char letter : title)
    name += std::isalnum(letter) != 0 ? static_cast<char>(std::toupper(letter)) : '_';
  return name;
}

std::string escaped_for_python(unsigned char byte) {
  if (byte == '\r') return "\\r";
  if (byte == '\n') return "\\n";
  if (byte == '\\' || byte == '\'') return {'\\', static_cast<char>(byte)};
  return byte >= ' ' && byte <= '~' ? std::string(1, static_cast<char>(byte))
                                    : fmt::format("\\x{:02x}", byte);
}

std::string python_for(const Variable& variable, const std::string& beginning) {
  const std::string prefix = beginning.empty() ? "" : python_literal(beginning) + " + ";
  if (variable.sort == Variable::Sort::uuid) return "str(uuid.uuid4())";
  if (variable.sort == Variable::Sort::letters)
    return fmt::format("{}''.join(random.choices('{}', k={}))", prefix, variable.alphabet, variable.length);
  return fmt::format("{}str(random.randint({}, {})){}", prefix, variable.low, variable.high,
                     variable.length > 0 ? fmt::format(".zfill({})", variable.length) : "");
}

class ScriptWriter {
 public:
  ScriptWriter(const Recording& recording, const Script& script, const Secrets& secrets)
      : recording_(recording), script_(script), scene_(script.scenes.front()), secrets_(secrets) {}

  Reproducer write(const std::string& summary) {
    for (const Move& move : scene_) {
      for (const Part& part : parts_of(recording_, move, [](std::size_t) { return ""; })) {
        for (const Part::Use& use : part.uses) {
          used_.insert(use.variable);
          if (part.is_secret) in_secrets_.insert(use.variable);
        }
      }
    }
    for (const auto& [name, value] : secrets_.variables) {
      if (value.size() >= shortest_credential && (names_secret(name) || !titles_.contains(value)))
        titles_[value] = name;
    }
    for (const Move& move : scene_) {
      for (const Part& part : recording_.requests[move.item].parts) {
        if (part.role == Part::Role::turn) titles_.try_emplace(password_in(part.text), "password");
      }
    }
    for (const Move& move : scene_) {
      add_move(move);
      add_pause(pause_after(recording_, script_, scene_, move));
    }
    std::string text =
        fmt::format("#!/usr/bin/env python3\n# {}\n# Usage: [NAME=VALUE...] THIS PORT [REPEATS]\n",
                    join(split(summary, '\n'), "\n# "));
    if (credentials_.empty()) text.erase(text.rfind("[NAME"), std::string_view("[NAME=VALUE...] ").size());
    if (!credentials_.empty()) imports_.insert("os");
    for (const std::string_view module : imports_) text += fmt::format("import {}\n", module);
    text += "\nport = int(sys.argv[1])\n";
    for (const auto& each : credentials_)
      text += fmt::format("{0} = os.environb[b'{0}'].decode('latin-1')\n", each.first);
    for (const auto& [name, length] : fixed_lengths_)
      text += fmt::format("assert len({0}) == {1}, 'the recorded bytes need {1} in {0}'\n", name, length);
    for (const std::string_view functions : functions_) text += fmt::format("\n\n{}", functions);
    text += "\n\nfor _ in range(int(sys.argv[2]) if len(sys.argv) > 2 else 1000):\n" + body_;
    return {text, credentials_};
  }

 private:
  void add_line(const std::string& line) { body_ += fmt::format("    {}\n", line); }

  void add_pause(Duration pause) {
    if (pause < std::chrono::milliseconds(1)) return;
    imports_.insert("time");
    add_line(fmt::format("time.sleep({:.3f})", to_seconds(pause)));
  }

  std::string value_of(std::size_t number) {
    const Variable& variable = recording_.variables[number];
    if (variable.sort == Variable::Sort::port) return stand_in("port");
    if (variable.sort == Variable::Sort::place) {
      const std::string name = "HEAPSOAK_" + as_variable(variable.prefix);
      credentials_[name] = '{' + variable.prefix + '}';
      return stand_in(name);
    }
    if (variable.is_made_up() && !script_.keeps_values && !names_.contains(number)) {
      names_[number] = fmt::format("id{}", ++ids_);
      imports_.insert(variable.sort == Variable::Sort::uuid ? "uuid" : "random");
      const bool hides = in_secrets_.contains(number) && variable.prefix.size() >= shortest_credential;
      add_line(fmt::format("{} = {}", names_[number],
                           python_for(variable, hides ? credential("prefix", variable.prefix)
                                                      : without_secrets({}, variable.prefix))));
    }
    if (names_.contains(number)) return stand_in(names_[number]);
    return variable.may_be_token() ? credential("token", variable.recorded) : variable.recorded;
  }

  const std::string* name_of_credential(const std::string& value) const {
    const auto known =
        std::ranges::find_if(credentials_, [&](const auto& each) { return each.second == value; });
    return known != credentials_.end() ? &known->first : nullptr;
  }

  std::string credential(std::string_view title, const std::string& value) {
    if (const std::string* known = name_of_credential(value)) return stand_in(*known);
    std::string name = title.empty() ? "SECRET" : "SECRET_" + as_variable(title.substr(0, 40));
    if (credentials_.contains(name)) name += fmt::format("_{}", credentials_.size() + 1);
    credentials_[name] = value;
    return stand_in(name);
  }

  // In text that holds no variable.
  std::string without_secrets(const Part& part, const std::string& text) {
    if (part.is_secret && part.role != Part::Role::header) {
      const std::size_t begin = part.role == Part::Role::query && text.starts_with('=') ? 1 : 0;
      return text.size() == begin ? text : text.substr(0, begin) + credential(part.name, text.substr(begin));
    }
    std::vector<std::string> found;
    std::map<std::string, std::string> names;  // by value
    if (part.is_secret) {
      // A scheme and the names of cookies stay.
      for (std::string_view word : runs_in(
               text, [](char each) { return each != ' ' && each != ';'; }, SIZE_MAX)) {
        if (lowercase(part.name) == "cookie") word.remove_prefix(word.find('=') + 1);
        if (word != "Bearer" && word != "Basic" && word != "Token" && !word.empty()) found.emplace_back(word);
      }
    } else {
      names = named_secrets_in(text);
      for (const auto& each : names) found.push_back(each.first);
      // In spite of its name, any value will do.
      std::erase_if(found, [&](const std::string& each) {
        return text.find("Sec-WebSocket-Key: " + each) != std::string::npos;
      });
      for (const std::string& secret : secrets_.values) {
        if (secret.size() >= shortest_credential) found.push_back(secret);
      }
      for (const auto& each : titles_) {
        if (part.role == Part::Role::turn) found.push_back(each.first);
      }
    }
    std::erase(found, "");
    std::ranges::sort(found, std::greater(), &std::string::size);
    std::string masked;
    for (std::size_t at = 0; at < text.size();) {
      const auto secret = std::ranges::find_if(found, [&](const std::string& each) {
        const bool starts_word = at == 0 || part.role == Part::Role::turn ||
                                 std::isalnum(static_cast<unsigned char>(text[at - 1])) == 0;
        return (starts_word || each.size() >= shortest_credential) &&
               text.compare(at, each.size(), each) == 0;
      });
      if (secret == found.end()) {
        masked += text[at++];
        continue;
      }
      const std::string& title = titles_.contains(*secret) ? titles_.at(*secret) : names[*secret];
      masked += credential(title.empty() || part.is_secret ? part.name : title, *secret);
      at += secret->size();
      if (part.has_fixed_length) fixed_lengths_[*name_of_credential(*secret)] = secret->size();
    }
    return masked;
  }

  void hide_secrets(Part& part) {
    std::string text;
    for (std::size_t at = 0; at < part.text.size();) {
      const std::size_t begin = std::min(part.text.find(name_begins, at), part.text.size());
      const std::size_t end =
          begin < part.text.size() ? part.text.find(name_ends, begin) + name_ends.size() : begin;
      text += without_secrets(part, part.text.substr(at, begin - at)) + part.text.substr(begin, end - begin);
      at = end;
    }
    part.text = text;
  }

  std::string open(std::size_t connection) {
    const auto [known, is_new] = connections_.try_emplace(connection);
    if (!is_new) return known->second;
    known->second = ++opened_ == 1 ? "connection" : fmt::format("connection{}", opened_);
    add_line(known->second + " = socket.create_connection(('127.0.0.1', port), timeout=30)");
    return known->second;
  }

  void add_move(const Move& move) {
    const Request& request = recording_.requests[move.item];
    const Protocol& protocol = *request.protocol;
    if (!protocol.python_imports.empty()) imports_.insert(protocol.python_imports);
    functions_.insert(protocol.python_functions);
    std::vector<Part> parts =
        parts_of(recording_, move, [&](std::size_t number) { return value_of(number); });
    for (Part& part : parts) {
      // It names the variable.
      if (part.role == Part::Role::argument) part.name = recording_.steps[request.step];
      hide_secrets(part);
    }
    const std::string connection = open(request.connection);
    if (protocol.python_arguments != nullptr)
      add_exchange(move, connection, protocol.python_arguments(parts));
    for (const Part& part : parts) {
      if (part.role != Part::Role::turn) continue;
      add_line(fmt::format("say({}, {}, {}, {:.1f})", connection, python_literal(part.text, "        "),
                           part.await.bytes, 1 + to_seconds(part.await.patience())));
    }
    const auto shares_it = [&](const Move& each) {
      return recording_.requests[each.item].connection == request.connection;
    };
    if (std::any_of(&move + 1, scene_.data() + scene_.size(), shares_it)) return;
    if (request.resets && !move.waits) {
      imports_.insert("struct");
      add_line(connection +
               ".setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack('ii', 1, 0))  # a reset");
    }
    add_line(connection + ".close()");
  }

  void add_exchange(const Move& move, const std::string& connection, std::vector<std::string> arguments) {
    const Request& request = recording_.requests[move.item];
    for (std::string& each : arguments) each = python_literal(each, "        ");
    const bool is_short = join(arguments, ", ").size() < widest_literal - 20;
    const bool leaves = request.waits == Request::Waits::briefly && !move.waits;
    const bool reads = !leaves && request.waits != Request::Waits::not_at_all &&
                       (request.status != 0 || request.waits == Request::Waits::briefly);
    add_line(fmt::format("{}send({},{}{})", reads ? "sent = " : "", connection, is_short ? " " : "\n        ",
                         join(arguments, is_short ? ", " : ",\n        ")));
    if (request.waits == Request::Waits::half_closed) add_line(connection + ".shutdown(socket.SHUT_WR)");
    if (leaves) {
      imports_.insert("time");
      add_line(
          fmt::format("time.sleep({:.4f})  # and it leaves without the reply", to_seconds(stay_of(request))));
    }
    if (!reads) return;
    std::vector<std::size_t> given = request.variables;
    std::erase_if(given, [&](std::size_t number) {
      const Variable& variable = recording_.variables[number];
      return variable.sort != Variable::Sort::carried || variable.producer != move.item ||
             !used_.contains(number);
    });
    add_line(fmt::format("{}read({}, sent)", given.empty() ? "" : "reply = ", connection));
    for (const std::size_t number : given) {
      imports_.insert("re");
      functions_.insert(value_function_);
      names_[number] = fmt::format("given{}", ++givens_);
      add_line(fmt::format("{} = value_after({}, reply)", names_[number],
                           python_literal(recording_.variables[number].anchor)));
    }
  }

  const Recording& recording_;
  const Script& script_;
  const Scene& scene_;
  const Secrets& secrets_;
  const std::string value_function_ = fmt::format(
      "def value_after(name, reply):\n    return re.split('[' + re.escape({}) + ']', reply.split(name, 1)[1])[0]\n",
      python_literal(value_delimiters));
  std::set<std::size_t> used_;  // these two are variables
  std::set<std::size_t> in_secrets_;
  std::map<std::size_t, std::string> names_;
  std::map<std::size_t, std::string> connections_;
  std::map<std::string, std::string> credentials_;
  std::map<std::string, std::size_t> fixed_lengths_;  // of some of those
  std::map<std::string, std::string> titles_;  // by value, of what is hidden in bytes that are not read
  std::set<std::string_view> imports_{"socket", "sys"};
  std::set<std::string_view> functions_;
  int ids_ = 0;
  int givens_ = 0;
  int opened_ = 0;
  std::string body_;
};

}  // namespace

std::string python_literal(std::string_view bytes, std::string_view indent) {
  const bool has_names = bytes.find(name_begins) != std::string_view::npos;
  const std::string opening = has_names ? "f'" : "'";
  std::string text = opening;
  for (std::size_t at = 0, line_begins = 0; at < bytes.size();) {
    const bool follows_line = at > 0 && bytes[at - 1] == '\n' && bytes.size() > widest_literal;
    if (text.size() - line_begins > widest_literal || follows_line) {
      text += fmt::format("'\n{}{}", indent, opening);
      line_begins = text.size();
    }
    if (bytes.substr(at).starts_with(name_begins)) {
      const std::size_t end = bytes.find(name_ends, at);
      text += fmt::format("{{{}}}", bytes.substr(at + name_begins.size(), end - at - name_begins.size()));
      at = end + name_ends.size();
      continue;
    }
    if (has_names && (bytes[at] == '{' || bytes[at] == '}')) text += bytes[at];
    text += escaped_for_python(bytes[at++]);
  }
  return text + '\'';
}

Reproducer write_reproducer(const Recording& recording, const Script& script, const std::string& summary,
                            const Secrets& secrets) {
  return ScriptWriter(recording, script, secrets).write(summary);
}

std::string describe_move(const Recording& recording, const Move& move) {
  std::vector<std::string> keys;
  std::vector<std::string> headers;
  for (const Part& part : parts_of(recording, move, [](std::size_t) { return ""; })) {
    if (part.role == Part::Role::query) keys.push_back(part.name);
    if (part.role == Part::Role::header && part.is_optional) headers.push_back(part.name);
  }
  return recording.steps[recording.requests[move.item].step] + (keys.empty() ? "" : '?' + join(keys, "&")) +
         (headers.empty() ? "" : " with " + join(headers, ", "));
}

}  // namespace heapsoak::traffic
