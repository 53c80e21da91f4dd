#include "config/files/container_names.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "config/files/container_engine.hpp"

namespace heapsoak {
namespace {

// The kubelet links each container's log as POD_NAMESPACE_CONTAINER-ID.log.
std::string name_in_kubernetes(const std::string& id, const fs::path& root) {
  const std::string ending = fmt::format("-{}.log", id);
  std::error_code none;
  for (fs::directory_iterator entry(root / "var/log/containers", none);
       !none && entry != fs::directory_iterator(); entry.increment(none)) {
    const std::string file = entry->path().filename();
    if (!file.ends_with(ending)) continue;
    const std::vector<std::string> parts = split(file.substr(0, file.size() - ending.size()), '_');
    if (parts.size() == 3) return fmt::format("{}/{}/{}", parts[1], parts[0], parts[2]);
  }
  return "";
}

// podman's monitor is the parent of the container, and is told its id and its name.
std::string name_told_to_monitor(const std::string& id, pid_t monitor, const fs::path& root) {
  const std::vector<std::string> words =
      split(try_read_file(root / fmt::format("proc/{}/cmdline", monitor)).value_or(""), '\0');
  const auto value_of = [&](const char* flag) {
    const auto found = std::ranges::find(words, flag);
    return words.end() - found > 1 ? found[1] : "";
  };
  return value_of("-c") == id ? value_of("-n") : "";
}

// Only a container's own name starts with a slash, and it has no character that JSON escapes.
std::string name_stored_by_docker(const std::string& id, const fs::path& root) {
  constexpr std::string_view key = R"(,"Name":"/)";
  const std::string text =
      try_read_file(root / "var/lib/docker/containers" / id / "config.v2.json").value_or("");
  const std::size_t found = text.rfind(key);
  if (found == std::string::npos) return "";
  const std::size_t start = found + key.size();
  return text.substr(start, text.find('"', start) - start);
}

std::string name_told_by_engine(const std::string& id) {
  if (std::getenv("HEAPSOAK_ENGINE") == nullptr) return "";
  try {
    return ContainerEngine::find().running(id, std::chrono::seconds(2)).value_or(RunningContainer{}).name;
  } catch (const Error&) {
    // It goes by its id then.
    return "";
  }
}

}  // namespace

std::string find_container_name(const std::string& id, const ProcessStat& first_process,
                                const fs::path& root) {
  std::string name = name_in_kubernetes(id, root);
  if (name.empty()) name = name_told_to_monitor(id, first_process.parent, root);
  if (name.empty()) name = name_stored_by_docker(id, root);
  return name.empty() ? name_told_by_engine(id) : name;
}

}  // namespace heapsoak
