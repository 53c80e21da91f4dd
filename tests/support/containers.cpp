#include "support/containers.hpp"

#include <unistd.h>

#include <fmt/format.h>

#include "base/text.hpp"

namespace heapsoak::test {

Podman::Podman() {
  // Its usual limits are higher than those that a container of CI may set.
  set("CONTAINERS_CONF", folder_.write("containers.conf", fmt::format(R"([containers]
default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "none"
lock_type = "file"
tmp_dir = "{0}/tmp"
[network]
network_config_dir = "{0}/networks"
)",
                                                                      folder_.path().string())));
  set("CONTAINERS_STORAGE_CONF",
      folder_.write("storage.conf",
                    fmt::format("[storage]\ndriver = 'vfs'\ngraphroot = '{0}/images'\nrunroot = '{0}/run'\n",
                                folder_.path().string())));
  set("HEAPSOAK_ENGINE", "podman");
}

Podman::~Podman() {
  run_program({"podman", "rm", "--all", "--force", "--time", "0"});
  for (const auto& [variable, value] : variables_before_)
    value ? ::setenv(variable.c_str(), value->c_str(), 1) : ::unsetenv(variable.c_str());
}

void Podman::set(const std::string& variable, const std::string& value) {
  const char* before = std::getenv(variable.c_str());
  variables_before_[variable] = before != nullptr ? std::optional<std::string>(before) : std::nullopt;
  ::setenv(variable.c_str(), value.c_str(), 1);
}

std::string Podman::unusable_because() const {
  if (::geteuid() != 0) return "containers need root here";
  try {
    run({"run", "--rm", "--network", "none", make_image("trial", "/bin/true")});
    return "";
  } catch (const std::runtime_error& error) {
    return fmt::format("podman cannot run a container here: {}", error.what());
  }
}

std::string Podman::make_image(const std::string& name, const fs::path& program) const {
  const fs::path tree = folder_ / ("tree-" + name);
  fs::create_directory(tree);
  fs::copy_file(program, tree / "program", fs::copy_options::overwrite_existing);
  for (const std::string& line : split(run_program({"ldd", program}).out, '\n')) {
    const std::size_t start = line.find('/');
    if (start == std::string::npos) continue;
    const fs::path library = line.substr(start, line.rfind(" (") - start);
    fs::create_directories(tree / library.parent_path().relative_path());
    fs::copy_file(library, tree / library.relative_path(), fs::copy_options::overwrite_existing);
  }
  const std::string archive = tree.string() + ".tar";
  run_program({"tar", "-C", tree, "-cf", archive, "."});
  run({"import", "--quiet", "--change", R"(CMD ["/program"])", archive, "localhost/" + name});
  return "localhost/" + name;
}

void Podman::start(const std::string& name, const Words& arguments) const {
  Words words{"run", "--detach", "--network", "none", "--name", name};
  words.insert(words.end(), arguments.begin(), arguments.end());
  run(words);
}

std::string Podman::run(Words arguments) const {
  arguments.insert(arguments.begin(), "podman");
  const Outcome outcome = run_program(arguments, folder_.path());
  if (outcome.status != 0) throw std::runtime_error(join(arguments, " ") + ": " + outcome.err);
  return outcome.out;
}

Words Podman::container_names() const {
  Words names = split(run({"ps", "--all", "--format", "{{.Names}}"}), '\n');
  std::erase(names, "");
  return names;
}

}  // namespace heapsoak::test
