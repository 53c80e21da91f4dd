#include "watcher/places.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include "base/error.hpp"
#include "config/command/wiring.hpp"

namespace heapsoak {

Places::Places(const CommandPlan& command) {
  const Placeholders placeholders = command.placeholders();
  for (const std::string& each : placeholders) {
    if (!names_port(each)) continue;
    Descriptor socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t length = sizeof address;
    if (!socket || ::bind(socket.get(), reinterpret_cast<sockaddr*>(&address), length) != 0 ||
        ::getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &length) != 0) {
      fail_errno("cannot find a free loopback port");
    }
    ports_[each] = {ntohs(address.sin_port), std::move(socket)};
  }
  if (!placeholders.contains(dir_placeholder) && command.copies.empty()) return;
  folder_.emplace(command.has_any_image() ? PassingFolder::Access::shared : PassingFolder::Access::by_name);
  for (const CopiedFile& file : command.copies) copy(file);
}

void Places::copy(const CopiedFile& file) const {
  const std::string content = read_file(file.source, most_bytes_of_copied_file);
  const fs::path target = folder() / file.name;
  fs::create_directories(target.parent_path());
  // First, so that a secret in it is never open to others.
  fs::copy_file(file.source, target);
  fs::permissions(target, fs::perms::owner_write, fs::perm_options::add);
  if (!may_hold_placeholders(content)) return;
  const Descriptor opened(::open(target.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC));
  if (!write_all(opened.get(), fill(content))) fail_errno("cannot write {}", target.string());
}

std::string Places::fill(std::string_view text) const {
  return fill_placeholders(text, [&](const std::string& placeholder) {
    if (placeholder == dir_placeholder) return folder().string();
    if (!ports_.contains(placeholder))
      fail("{{{}}} has been added to a file since the run began", placeholder);
    return std::to_string(port(placeholder));
  });
}

CommandPlan Places::fill(CommandPlan command) const {
  command.for_each_text([&](std::string& text, const std::string&) { text = fill(text); });
  command.program = fill(command.program.native());
  // Its random name is no secret.
  if (folder_) command.files.push_back(folder());
  for (NamedLoad& load : command.loads) load.program = fill(load.program.native());
  for (CommandPlan& service : command.services) {
    service.program = fill(service.program.native());
    if (folder_) service.files.push_back(folder());
  }
  if (const int own = port(port_placeholder); own != 0)
    command.env.emplace("HEAPSOAK_PORT", std::to_string(own));
  return command;
}

int Places::port(const std::string& placeholder) const {
  return ports_.contains(placeholder) ? ports_.at(placeholder).number : 0;
}

std::vector<int> Places::ports() const {
  std::vector<int> numbers;
  numbers.reserve(ports_.size());
  for (const auto& [placeholder, each] : ports_) numbers.push_back(each.number);
  return numbers;
}

std::map<std::string, std::string> Places::by_placeholder() const {
  std::map<std::string, std::string> all;
  for (const auto& [placeholder, each] : ports_) all[placeholder] = std::to_string(each.number);
  if (folder_) all[dir_placeholder] = folder();
  return all;
}

void Places::let_go(const Placeholders& placeholders) {
  for (auto& [placeholder, each] : ports_) {
    if (placeholders.contains(placeholder)) each.holder = {};
  }
}

}  // namespace heapsoak
