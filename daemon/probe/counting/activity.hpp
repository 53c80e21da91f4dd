#pragma once

#include <sys/uio.h>

#include <cstddef>

// Notes in the region what a program serves and writes. These make no system call, and are safe in a signal
// handler. Each is given a call that has succeeded, so its pointers are good.
namespace heapsoak::probe {

void note_accepted(int descriptor);
void forget_accepted(int descriptor);
// `first` is the first buffer that is not empty.
void note_sent(int descriptor, std::size_t bytes, iovec first);

void note_file(int folder, const char* path, bool is_written);

}  // namespace heapsoak::probe
