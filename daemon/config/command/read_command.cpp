#include "config/command/read_command.hpp"

#include <algorithm>

#include "config/command/command_line.hpp"
#include "config/plan.hpp"
#include "config/read_allocator.hpp"
#include "config/shell_words.hpp"

namespace heapsoak {
namespace {

constexpr std::size_t most_parts_of_command = 64;

std::vector<Value> named_parts_in(const std::optional<Value>& map) {
  if (!map) return {};
  std::vector<Value> entries = map->entries();
  if (entries.empty()) map->reject("it has no entries");
  if (entries.size() > most_parts_of_command)
    map->reject(fmt::format("the limit is {} entries", most_parts_of_command));
  return entries;
}

// The keys that a workload and a service have in common.
CommandPlan read_program(const Value& item, const fs::path& directory) {
  CommandPlan program{.ready = {.is_chosen = false}, .directory = directory, .where = item.where()};
  if (const auto image = item.find("image")) {
    program.image = image->as(parse_image);
    program.where = image->where();
  }
  if (const auto command = item.find("command")) {
    program.words = read_command_line(*command);
    program.where = command->where();
  }
  program.has_own_folder = item.find("folder").has_value();
  if (program.has_own_folder) program.directory = item.require("folder").path();
  if (const auto env = item.find("env")) {
    for (const Value& entry : env->entries()) text_for_program(entry);
    program.env = read_settings(*env);
  }
  if (const auto ready = item.find("ready")) {
    program.ready = read_readiness(*ready);
    program.ready_where = ready->where();
  }
  if (const auto stop = item.find("stop")) {
    stop->allow_only({"signal", "timeout"});
    program.has_chosen_signal = stop->find("signal").has_value();
    if (const auto signal = stop->find("signal")) program.stop.signal = signal->as(parse_stop_signal);
    if (const auto timeout = stop->find("timeout")) program.stop.timeout = timeout->as(parse_run_length);
  }
  return program;
}

CommandPlan read_service(const Value& entry, const fs::path& directory) {
  if (!is_port_placeholder("{" + port_placeholder_of(entry.key()) + "}"))
    entry.reject("a service's name has up to 64 letters, digits, hyphens and underscores");
  CommandPlan service{.ready = {.is_chosen = false}, .directory = directory, .where = entry.where()};
  if (entry.is_map()) {
    entry.allow_only({"command", "image", "env", "ready", "stop", "folder"});
    service = read_program(entry, directory);
    if (service.words.empty() && !service.image) entry.reject("a service needs `command` or `image`");
  } else {
    service.words = read_command_line(entry);
  }
  service.name = entry.key();
  // Here `port` is its own.
  if (const auto ready = entry.is_map() ? entry.find("ready") : std::nullopt;
      ready && !ready->is_map() && ready->text() == "port")
    service.ready.words.back() = "{" + port_placeholder_of(service.name) + "}";
  return service;
}

CopiedFile read_copied_file(const Value& entry) {
  const fs::path name = fs::path(entry.key()).lexically_normal();
  if (!name.has_filename() || name.is_absolute() || name == "." || *name.begin() == "..")
    entry.reject("it must name a file within {dir}, as in `web.conf: web.conf.in`");
  return {name, entry.path(), entry.where()};
}

}  // namespace

CommandPlan read_command(const Value& item) {
  CommandPlan command = read_program(item, item.folder());
  if (const auto load = item.find("load")) {
    item.reject_keys({"loads"}, "a workload has `load` or `loads`, not both");
    command.loads.push_back({.words = read_command_line(*load), .where = load->where()});
  }
  for (const Value& entry : named_parts_in(item.find("loads"))) {
    if (entry.key().empty()) entry.reject("a name cannot be empty");
    command.loads.push_back({.name = entry.key(), .words = read_command_line(entry), .where = entry.where()});
  }
  for (const Value& entry : named_parts_in(item.find("services")))
    command.services.push_back(read_service(entry, command.directory));
  if (const auto setup = item.find("setup")) {
    // Half of a set-up would go unnoticed.
    if (!setup->is_list() && !text_for_program(*setup).empty() &&
        (setup->as(has_several_commands) || std::ranges::count(setup->as(split_shell_words), "&&") > 0))
      setup->reject("it is one command, and no shell is used; for several, write sh -ec '...'");
    command.setup = read_command_line(*setup);
    command.setup_where = setup->where();
  }
  std::ranges::transform(named_parts_in(item.find("files")), std::back_inserter(command.copies),
                         read_copied_file);
  return command;
}

}  // namespace heapsoak
