#pragma once

#include <functional>
#include <map>
#include <vector>

#include <chrono>
#include <optional>
#include "base/files.hpp"

// What everything that starts a process needs.
namespace heapsoak {

// Both ends close on exec.
struct Pipe {
  Pipe();

  Descriptor read;
  Descriptor write;
};

// This process's environment with `settings` on top, as NAME=VALUE.
std::vector<std::string> environment_with(const std::map<std::string, std::string>& settings);

// For exec: it ends with a null, and points into `words`.
std::vector<char*> pointers_to(const std::vector<std::string>& words);

// LD_PRELOAD splits at spaces and colons, and has no escape. Such a library goes by a descriptor, for which
// `path_of` gives a path: of its folder if that is enough, which keeps $ORIGIN right.
std::string name_for_preload(const fs::path& library, const std::function<std::string(Descriptor)>& path_of);

std::string signal_name(int signal);
// The opposite, or 0.
int signal_number(std::string_view name);

// "exited with status 1" or "was killed by SIGSEGV (Segmentation fault)".
std::string describe_exit(int wait_status);

// Runs a program to its end, and gives what it has printed. Nothing if it failed, or took too long.
std::optional<std::string> output_of(const std::vector<std::string>& words,
                                     std::chrono::milliseconds longest);

std::int64_t own_peak_resident_bytes();

// The end of what a process has printed.
class OutputTail {
 public:
  void append(std::string_view bytes);
  // Safe to show.
  std::string text() const;

 private:
  std::string bytes_;
};

}  // namespace heapsoak
