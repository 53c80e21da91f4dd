#pragma once

#include <map>

#include "support/soak.hpp"

namespace heapsoak::test {

// A podman that keeps all of its state in a temporary folder. While this lives, this process's variables make
// it the engine of every heapsoak and podman that is started. Its containers go with it.
class Podman {
 public:
  Podman();
  Podman(const Podman&) = delete;
  ~Podman();

  // Empty if it can run containers here. A test skips with this.
  std::string unusable_because() const;

  // Makes localhost/NAME, and gives that. It has `program` as /program, which is its command, and the
  // libraries that it links.
  std::string make_image(const std::string& name, const fs::path& program) const;
  // With no network, and in the background. `arguments` are those of `podman run`.
  void start(const std::string& name, const Words& arguments) const;
  // Its output. Throws if it fails.
  std::string run(Words arguments) const;
  // Of all containers, running or not.
  Words container_names() const;

 private:
  void set(const std::string& variable, const std::string& value);

  Sandbox folder_;
  std::map<std::string, std::optional<std::string>> variables_before_;
};

}  // namespace heapsoak::test
