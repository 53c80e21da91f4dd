#pragma once

#include <sys/uio.h>

#include <cstddef>
#include <span>

// Notes in the region what a program serves and writes. These make no system call, and are safe in a signal
// handler. Each is given a call that has succeeded, so its pointers are good.
namespace heapsoak::probe {

void note_accepted(int descriptor);
void forget_accepted(int descriptor);
bool is_accepted(int descriptor);
// The buffers hold those bytes, unless there are none.
void note_sent(int descriptor, std::size_t bytes, std::span<const iovec> buffers);

void note_file(int folder, const char* path, bool is_written);

}  // namespace heapsoak::probe
