#pragma once

#include "base/protocol.hpp"
#include "probe/counting/counter.hpp"
#include "worker/runtime/call.hpp"
#include "worker/team.hpp"

namespace heapsoak::worker {

// A cell's module in the runtime, set up and torn down on the threads that make its calls.
class HostedModule {
 public:
  // Each one that the loader keeps holds its pages and a descriptor.
  static constexpr int most_kept_copies = 32;

  // Maps the harness's tables, and loads nothing yet.
  HostedModule(const char* source, const HostSettings& settings, Team& team, std::uint32_t threads);

  // A failure is a refusal. `counter` is null in a process that does not count.
  void load(const Counter* counter);
  // Swaps in what the source holds now.
  protocol::Reloaded reload();
  void finish();

  Visit visit(std::uint32_t thread) const { return {registry_.caller(thread), slot_}; }
  const Module& module() const { return *slot_.module(); }
  const char* problem() const { return problem_.text(); }

 private:
  Module* copy_source();
  bool start(Module& module);
  bool dispose(Module& module);

  const char* source_;
  HostSettings settings_;
  Team& team_;
  Registry registry_;
  Slot& slot_;
  // A new module lies beside the old one until that has drained.
  std::array<std::optional<Module>, 2> modules_;
  std::array<std::span<Instance>, 2> instances_;
  Problem problem_;
  int kept_copies_ = 0;
};

// Splits NAME=VALUE words in place.
std::span<const heapsoak_param> split_params(std::span<char*> words);

}  // namespace heapsoak::worker
