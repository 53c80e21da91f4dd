#pragma once

#include <sys/types.h>
#include <sys/user.h>

#include <array>
#include <cstdint>
#include <deque>
#include <optional>

// A stop wakes a thread from its system call. The kernel starts most calls again, but lets some fail with
// EINTR, and ends those that have done a part of their work. These undo that, for a traced and stopped
// thread.
namespace heapsoak {

// It takes a knowledge of the registers.
#if defined(__x86_64__)
inline constexpr bool can_mend_calls = true;
#else
inline constexpr bool can_mend_calls = false;
#endif

// A call that was about to fail with EINTR starts again instead, unless a signal's handler runs first.
void restart_interrupted_call(pid_t thread);

// What is left of a call that would have waited to do more, such as a large write to a pipe. The thread makes
// further calls for it, and then gets the sum as the result of its own.
class RestOfCall {
 public:
  // Nothing if the thread is not returning from such a call. Otherwise it is set to make the next one.
  static std::optional<RestOfCall> begin(pid_t process, pid_t thread);

  // When that has returned. False if it was the last, and the thread is set to go on with its own code.
  bool take_result();
  // Between two calls: the thread goes on with what is done so far, as it does when it gets a signal.
  void end() const;

  using Arguments = std::array<std::uint64_t, 6>;
  struct Piece {
    long number = 0;
    Arguments arguments{};
    std::uint64_t left = 0;  // the call is made again until its results have added up to this
    Arguments steps{};       // what each unit of a result adds to the arguments
  };

 private:
  RestOfCall(pid_t thread, const user_regs_struct& registers, std::deque<Piece> pieces)
      : thread_(thread), registers_(registers), pieces_(std::move(pieces)) {}

  void set_next_call() const;

  pid_t thread_;
  user_regs_struct registers_;  // with which its own call returns
  std::deque<Piece> pieces_;
};

}  // namespace heapsoak
