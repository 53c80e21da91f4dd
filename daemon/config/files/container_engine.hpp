#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "base/units.hpp"

namespace heapsoak {

struct RunningContainer {
  std::string id;  // in full
  std::string name;
  pid_t first_process = 0;  // by its id on the host
};

// The command line of podman or docker.
class ContainerEngine {
 public:
  using Words = std::vector<std::string>;
  static constexpr Duration usual_patience = std::chrono::seconds(30);

  struct Answer {
    bool succeeded = false;
    std::string output;
    std::string complaint;  // why it has not, safe to show
  };

  // HEAPSOAK_ENGINE, which may have flags as in "podman --remote", or else the first of podman and docker on
  // the PATH. Throws an Error if there is none.
  static ContainerEngine find();

  // Such as "podman".
  std::string name() const;
  // For starting it in another way. The first word is the program's path.
  Words command(const Words& arguments) const;

  // These wait for it to end, and kill it if that takes too long. It gets no input.
  Answer ask(const Words& arguments, Duration patience = usual_patience) const;
  // Its output. Throws an Error with its complaint if it fails.
  std::string run(const Words& arguments, Duration patience = usual_patience) const;

  // By its name or id. Nothing if there is none, or it is not running. Throws an Error if the engine does not
  // work, or if the container's processes are out of sight, as on another machine.
  std::optional<RunningContainer> running(const std::string& container,
                                          Duration patience = usual_patience) const;

 private:
  explicit ContainerEngine(Words words) : words_(std::move(words)) {}

  Words words_;
};

}  // namespace heapsoak
