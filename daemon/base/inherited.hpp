#pragma once

#include <sys/resource.h>

#include <csignal>
#include <cstdint>
#include <vector>

// What this process was started with. It changes some of that for itself, and a program under test must not
// notice.
namespace heapsoak {

// Bit n stands for signal n + 1.
struct SignalState {
  std::uint64_t ignored = 0;
  std::uint64_t blocked = 0;
};

struct Inherited {
  rlimit descriptor_limit{};
  SignalState signals;
  std::vector<int> descriptors;  // beyond the standard three
};

// The first call takes it, and so must come before any change.
const Inherited& inherited();

// Unlike sigaddset, it takes the two signals that glibc keeps for itself, which posix_spawn would leave
// ignored.
sigset_t signal_set(std::uint64_t bits);

// For the child of a fork, before its exec.
void apply(const SignalState& signals);

// For a process that holds a few for each of many others. Throws an Error if the hard limit is below
// `needed`.
void raise_descriptor_limit(std::uint64_t needed = 0);

// While this lives, the limit on descriptors is the inherited one, for a child to take.
class InheritedDescriptorLimit {
 public:
  InheritedDescriptorLimit();
  InheritedDescriptorLimit(const InheritedDescriptorLimit&) = delete;
  ~InheritedDescriptorLimit();

 private:
  rlimit own_{};
};

}  // namespace heapsoak
