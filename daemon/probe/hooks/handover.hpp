#pragma once

#include <cstddef>

// Pages that a process shares with whoever watches it. The bare system calls here pass every hook, and are no
// cancellation points.
namespace heapsoak::probe {

struct SharedPages {
  void* address = nullptr;
  int descriptor = -1;
};

// A longer file would end the process with SIGXFSZ.
std::size_t most_shared_bytes();

// Zeroed, or none.
SharedPages share_pages(const char* name, std::size_t bytes);

// Sends the file to the token's listener, and closes it. False if that is gone or out of reach.
bool hand_over(int descriptor, const char* token);

bool is_listening(const char* token);

void close_file(int descriptor);

}  // namespace heapsoak::probe
