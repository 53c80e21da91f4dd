#include "watcher/berth.hpp"

#include "config/command/wiring.hpp"
#include "watcher/invocations.hpp"

namespace heapsoak {
namespace {

std::optional<container::GuestLibrary> guest_allocator_of(const WatchOrder& order,
                                                          const CommandPlan& program) {
  if (!program.name.empty() || order.allocator.empty()) return std::nullopt;
  return container::GuestLibrary(order.allocator);
}

// Folders keep their paths, since words and variables hold those.
std::vector<container::Mount> mounts_of_berth(const WatchOrder& order, const CommandPlan& program,
                                              const Places& places,
                                              const std::optional<container::GuestLibrary>& allocator) {
  std::vector<container::Mount> mounts = allocator ? allocator->mounts() : std::vector<container::Mount>();
  const TrialTerms trial = program.name.empty() ? order.trial.value_or(TrialTerms{}) : TrialTerms{};
  for (const fs::path& folder : {places.folder(), trial.scratch_folder, trial.script_folder}) {
    if (!folder.empty()) mounts.push_back({folder, folder, folder != trial.script_folder});
  }
  return mounts;
}

}  // namespace

Berth::Berth(const WatchOrder& order, const CommandPlan& program, const Places& places)
    : allocator_(guest_allocator_of(order, program)),
      container_(order.engine, program.image->id, program.image->user, order.private_folder,
                 mounts_of_berth(order, program, places, allocator_)) {
  const int exposed_as = places.port(placeholder_of_exposed_port(program, order.command));
  std::vector<PortBridges::Ports> ports;
  for (const int port : places.ports())
    ports.push_back({port, port == exposed_as ? program.image->exposed_port : port});
  bridges_.emplace(container_, order.private_folder / "heapsoak-relay", ports);
}

bool Berth::tend() {
  if (!bridges_ || !container_.is_up()) return false;
  bridges_->tend();
  return true;
}

bool Berth::close() {
  bridges_.reset();
  return container_.close();
}

std::optional<std::string> Berth::settle_preloads(WatchOrder& order) const {
  if (!order.probe.empty()) order.probe = container::own_folder / order.probe.filename();
  if (!allocator_) return std::nullopt;
  order.allocator = allocator_->path_inside();
  const std::string search_variable = "LD_LIBRARY_PATH";
  CommandPlan& command = order.command;
  const std::string given = variable_of(command, search_variable);
  container::Variables variables{{"LD_PRELOAD", order.allocator}, {search_variable, given}};
  std::optional<std::string> failure = allocator_->supply_needs(container_, variables);
  // The load's variables are the same, and it finds nothing in those folders.
  if (variables[search_variable] != given) command.env[search_variable] = variables[search_variable];
  return failure;
}

}  // namespace heapsoak
