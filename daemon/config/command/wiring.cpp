#include "config/command/wiring.hpp"

#include <algorithm>
#include <cctype>

#include "base/error.hpp"
#include "base/text.hpp"
#include "config/read_allocator.hpp"

namespace heapsoak {
namespace {

Placeholders placeholders_in_words(const std::vector<std::string>& words) {
  return placeholders_in(join(words, " "));
}

std::string own_port_of(const CommandPlan& program) {
  return program.name.empty() ? port_placeholder : port_placeholder_of(program.name);
}

// Those of `db1` and `db2` are meant to differ.
bool is_slip_for(const std::string& typed, const std::string& meant) {
  const auto letters_of = [](std::string text) {
    std::erase_if(text, [](unsigned char letter) { return std::isdigit(letter) != 0; });
    return text;
  };
  return letters_of(typed) != letters_of(meant) && meant.size() > port_placeholder_of("db").size() &&
         edit_distance(lowercase(typed), lowercase(meant)) <= 1;
}

}  // namespace

void read_placeholders(CommandPlan& command) {
  std::vector<std::pair<std::string, std::string>> texts;
  for (CopiedFile& copy : command.copies) {
    require_file(copy.source, copy.where + ": files");
    std::string content;
    try {
      content = read_file(copy.source, most_bytes_of_copied_file);
    } catch (const Error& error) {
      fail("{}: files: {}", copy.where, error.what());
    }
    if (!may_hold_placeholders(content)) continue;
    copy.placeholders = placeholders_in(content);
    texts.emplace_back(std::move(content), copy.source);
  }
  command.for_each_text(
      [&](const std::string& text, const std::string& where) { texts.emplace_back(text, where); });
  std::set<std::string> names;
  for (const CommandPlan& service : command.services) names.insert(service.name);
  for (const std::string& each : command.placeholders()) {
    if (const std::size_t dot = each.find('.'); dot != std::string::npos) names.insert(each.substr(dot + 1));
  }
  for (const auto& [text, where] : texts) refuse_lookalikes(text, names, where);
}

void check_ports(const CommandPlan& command) {
  std::multiset<std::string> told;
  const auto add = [&](const CommandPlan& program) {
    const Placeholders given = program.given_placeholders();
    told.insert(given.begin(), given.end());
    told.insert(placeholder_of_exposed_port(program, command));
  };
  add(command);
  std::ranges::for_each(command.services, add);
  // `setup` may write it into a file.
  told.merge(placeholders_in_words(command.setup));
  for (const std::string& each : command.placeholders()) {
    if (!names_port(each) || each == port_placeholder) continue;
    for (const CommandPlan& service : command.services) {
      const bool is_services = std::ranges::count(command.services, each, own_port_of) > 0;
      if (!is_services && told.count(each) <= 1 && is_slip_for(each, own_port_of(service)))
        fail("{}: no service has the port {{{}}}; did you mean {{{}}}?", command.where, each,
             own_port_of(service));
    }
    if (!told.contains(each))
      fail("{}: neither the program nor a service is told {{{}}}, so nothing will listen there",
           command.where, each);
  }
}

std::string placeholder_of_exposed_port(const CommandPlan& program, const CommandPlan& command) {
  const std::string own = own_port_of(program);
  const bool is_told =
      program.given_placeholders().contains(own) ||
      (!program.name.empty() && std::ranges::any_of(command.copies, [&](const auto& copy) {
        return copy.placeholders.contains(own) && program.given_placeholders().contains(dir_placeholder);
      }));
  return program.image && program.image->exposed_port != 0 && !is_told && command.placeholders().contains(own)
             ? own
             : "";
}

Readiness default_readiness(const CommandPlan& program, const CommandPlan& command) {
  std::string port = own_port_of(program);
  const bool is_service = !program.name.empty();
  if (is_service && !command.placeholders().contains(port)) {
    // The service `redis` may have the port `cache`.
    Placeholders given = program.given_placeholders();
    std::erase_if(given, [&](const std::string& each) {
      return !names_port(each) || each == port_placeholder ||
             std::ranges::count(command.services, each, own_port_of) > 0;
    });
    port = given.size() == 1 ? *given.begin() : "";
  } else if (!is_service && !program.takes_port()) {
    port = placeholder_of_exposed_port(program, command);
  }
  if (port.empty()) return {.timeout = program.ready.timeout, .is_chosen = false};
  return {ReadyKind::port, {"", "{" + port + "}"}, program.ready.timeout, false};
}

void settle_readiness(CommandPlan& command) {
  const auto settle = [&](CommandPlan& program) {
    if (program.ready.is_chosen) return;
    // An earlier default is no sign of a port.
    program.ready.words.clear();
    program.ready = default_readiness(program, command);
  };
  settle(command);
  std::ranges::for_each(command.services, settle);
}

bool has_fixed_address(const CommandPlan& command) {
  Placeholders approached = placeholders_in_words(command.ready.words);
  bool has_fixed_load = false;
  for (const NamedLoad& load : command.loads) {
    has_fixed_load = has_fixed_load || placeholders_in_words(load.words).empty();
    approached.merge(placeholders_in_words(load.words));
  }
  const auto is_fixed = [](const CommandPlan& service) {
    const bool connects = service.ready.kind == ReadyKind::port || service.ready.kind == ReadyKind::http;
    return connects ? placeholders_in_words(service.ready.words).empty()
                    : !service.image && service.given_placeholders().empty();
  };
  if (std::ranges::any_of(command.services, is_fixed)) return true;
  // The program may read the port from HEAPSOAK_PORT, and so may its load.
  const bool has_own_place = std::ranges::any_of(command.given_placeholders(), names_port) ||
                             std::ranges::any_of(approached, names_port) ||
                             (!has_fixed_load && approached.contains(dir_placeholder));
  return (!command.loads.empty() || command.ready.approaches()) && !has_own_place;
}

}  // namespace heapsoak
