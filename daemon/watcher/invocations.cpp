#include "watcher/invocations.hpp"

#include <fmt/core.h>
#include "base/protocol.hpp"
#include "probe/preloads.hpp"
#include "probe/region.hpp"

namespace heapsoak {
namespace {

constexpr std::string_view preload_variable = "LD_PRELOAD";

// Any process of the program can open it, whichever descriptors it has closed.
std::string lasting_preload_name(const fs::path& library) {
  return name_for_preload(
      library, [](Descriptor opened) { return fmt::format("/proc/{}/fd/{}", ::getpid(), opened.release()); });
}

std::string preloads_for(const WatchOrder& order) {
  const auto name_of_library = [&](const fs::path& library) {
    return order.command.image ? library.string() : lasting_preload_name(library);
  };
  std::string others = variable_of(order.command, std::string(preload_variable));
  if (order.allocator_env.contains(purge_variable))
    others += ":" + name_of_library((order.command.image ? container::own_folder : order.private_folder) /
                                    purge_library);
  const std::string probe = order.probe.empty() ? "" : name_of_library(order.probe);
  // Preloading libc puts it ahead of an allocator that the program links.
  const std::string allocator = order.allocator.empty() ? "libc.so.6" : name_of_library(order.allocator);
  std::string room(probe.size() + others.size() + allocator.size() + 3, '\0');
  return std::string(merge_preloads(probe, others, allocator, room));
}

std::vector<std::string> environment_for(const CommandPlan& command,
                                         const std::map<std::string, std::string>& settings) {
  if (!command.image) return environment_with(settings);
  std::vector<std::string> lines;
  lines.reserve(settings.size());
  for (const auto& [name, value] : settings) lines.push_back(fmt::format("{}={}", name, value));
  return lines;
}

}  // namespace

std::string variable_of(const CommandPlan& command, const std::string& name) {
  if (command.env.contains(name)) return command.env.at(name);
  if (command.image) return command.image->env.contains(name) ? command.image->env.at(name) : "";
  const char* inherited = std::getenv(name.c_str());
  return inherited != nullptr ? inherited : "";
}

Invocation measured_invocation(const WatchOrder& order, const std::string& request) {
  // The allocator's settings win, since they are what tells its variants apart.
  std::map<std::string, std::string> settings = order.allocator_env;
  settings.insert(order.command.env.begin(), order.command.env.end());
  if (!order.command.is_judged_from_outside()) settings[std::string(preload_variable)] = preloads_for(order);
  if (order.has_probe()) settings[probe::request_variable] = request;
  if (order.trial) {
    for (const auto& [name, value] : order.trial->variables) settings[name] = value;
  }
  Invocation invocation{order.command.program, order.command.words, environment_for(order.command, settings),
                        order.command.directory, order.signals};
  if (order.trial) invocation.cgroup = order.trial->cgroup;
  // A shell has its background jobs ignore SIGINT, and the program could then not be stopped by that.
  if (order.command.stop.signal != SIGTERM)
    invocation.signals.ignored &= ~(std::uint64_t{1} << (order.command.stop.signal - 1));
  int own = protocol::first_free_descriptor;
  for (const int number : order.descriptors) invocation.descriptors[number] = own++;
  return invocation;
}

Invocation unmeasured_invocation(const CommandPlan& service) {
  if (!service.image && !service.env.contains(std::string(preload_variable)))
    return plain_invocation(service, service.program, service.words);
  return {service.program, service.words, environment_for(service, service.env), service.directory};
}

Invocation plain_invocation(const CommandPlan& command, const fs::path& program,
                            const std::vector<std::string>& words) {
  std::vector<std::string> environment = environment_with(command.env);
  std::erase_if(environment, [](const std::string& line) { return line.starts_with("LD_PRELOAD="); });
  return {program, words, environment, command.directory};
}

}  // namespace heapsoak
