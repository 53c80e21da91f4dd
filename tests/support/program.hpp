#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "support/sandbox.hpp"

namespace heapsoak::test {

struct Outcome {
  int status = 0;  // 128 + the signal, if one ended it
  std::string out;
  std::string err;
  double cpu_seconds = 0;  // with its children's
};

// A program in the background, in a process group of its own. It is killed if it outlives this object.
class Program {
 public:
  explicit Program(const std::vector<std::string>& command, const fs::path& directory = {});
  Program(const Program&) = delete;
  ~Program();

  pid_t pid() const { return pid_; }
  std::string out() const { return output_.read("out"); }
  std::string err() const { return output_.read("err"); }
  Outcome wait();
  Outcome stop(int signal);

 private:
  Sandbox output_;
  pid_t pid_ = 0;
};

Outcome run_program(const std::vector<std::string>& command, const fs::path& directory = {});

// The built heapsoak, followed by `arguments`.
std::vector<std::string> heapsoak_command(std::vector<std::string> arguments);

}  // namespace heapsoak::test
