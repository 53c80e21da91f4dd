#include "watcher/invocations.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

#include "base/error.hpp"
#include "base/protocol.hpp"
#include "probe/preloads.hpp"
#include "probe/region.hpp"

namespace heapsoak {
namespace {

constexpr std::string_view preload_variable = "LD_PRELOAD";

std::uint16_t find_free_port() {
  const Descriptor socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t length = sizeof address;
  if (!socket || ::bind(socket.get(), reinterpret_cast<sockaddr*>(&address), length) != 0 ||
      ::getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &length) != 0) {
    fail_errno("cannot find a free loopback port");
  }
  return ntohs(address.sin_port);
}

// Any process of the program can open it, whichever descriptors it has closed.
std::string lasting_preload_name(const fs::path& library) {
  return name_for_preload(
      library, [](Descriptor opened) { return fmt::format("/proc/{}/fd/{}", ::getpid(), opened.release()); });
}

std::string preloads_for(const WatchOrder& order) {
  const auto configured = order.command.env.find(std::string(preload_variable));
  const char* inherited = std::getenv(preload_variable.data());
  std::string others = configured != order.command.env.end() ? configured->second
                       : inherited != nullptr                ? inherited
                                                             : "";
  if (order.allocator_env.contains(purge_variable))
    others += ":" + lasting_preload_name(fs::read_symlink("/proc/self/exe").parent_path() / purge_library);
  const std::string probe = order.probe.empty() ? "" : lasting_preload_name(order.probe);
  // Preloading libc puts it ahead of an allocator that the program links.
  const std::string allocator = order.allocator.empty() ? "libc.so.6" : lasting_preload_name(order.allocator);
  std::string room(probe.size() + others.size() + allocator.size() + 3, '\0');
  return std::string(merge_preloads(probe, others, allocator, room));
}

}  // namespace

int assign_port(CommandPlan& command) {
  std::string port;
  const auto fill = [&](std::string& text) {
    for (std::size_t at = 0; (at = text.find(port_placeholder, at)) != std::string::npos;) {
      if (port.empty()) port = std::to_string(find_free_port());
      text.replace(at, port_placeholder.size(), port);
    }
  };
  for (std::vector<std::string>* words : {&command.words, &command.load, &command.ready.words})
    std::ranges::for_each(*words, fill);
  for (auto& setting : command.env) fill(setting.second);
  if (!port.empty()) command.env.emplace("HEAPSOAK_PORT", port);
  return std::atoi(port.c_str());
}

Invocation measured_invocation(const WatchOrder& order, const std::string& request) {
  // The allocator's settings win, since they are what tells its variants apart.
  std::map<std::string, std::string> settings = order.allocator_env;
  settings.insert(order.command.env.begin(), order.command.env.end());
  settings[std::string(preload_variable)] = preloads_for(order);
  if (!order.trial) settings[probe::request_variable] = request;
  if (order.trial) {
    for (const auto& [name, value] : order.trial->variables) settings[name] = value;
  }
  Invocation invocation{order.command.program, order.command.words, environment_with(settings),
                        order.command.directory, order.signals};
  if (order.trial) invocation.cgroup = order.trial->cgroup;
  // A shell has its background jobs ignore SIGINT, and the program could then not be stopped by that.
  if (order.command.stop.signal != SIGTERM)
    invocation.signals.ignored &= ~(std::uint64_t{1} << (order.command.stop.signal - 1));
  int own = protocol::first_free_descriptor;
  for (const int number : order.descriptors) invocation.descriptors[number] = own++;
  return invocation;
}

Invocation plain_invocation(const CommandPlan& command, const fs::path& program,
                            const std::vector<std::string>& words) {
  std::vector<std::string> environment = environment_with(command.env);
  std::erase_if(environment, [](const std::string& line) { return line.starts_with("LD_PRELOAD="); });
  return {program, words, environment, command.directory};
}

}  // namespace heapsoak
