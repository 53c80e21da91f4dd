#include "config/files/find_services.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/cgroups.hpp"
#include "base/text.hpp"
#include "config/files/container_names.hpp"

namespace heapsoak {
namespace {

// Kubernetes names a container only once that has started.
constexpr Duration longest_wait_for_name = std::chrono::seconds(3);

enum class CgroupRole { plain, slice, unit, container, no_service };

// As in docker-ID.scope, libpod-ID, cri-containerd-ID.scope, or ID alone. Empty if it has none.
std::string container_id_in(std::string_view name) {
  constexpr std::size_t digits = 64;
  if (name.ends_with(".scope")) name.remove_suffix(std::string_view(".scope").size());
  const std::size_t start = name.find_last_not_of("0123456789abcdef") + 1;
  return name.size() - start == digits ? std::string(name.substr(start)) : "";
}

CgroupRole role_of_cgroup(const fs::path& folder) {
  const std::string name = folder.filename();
  const bool has_id = !container_id_in(name).empty();
  const bool is_monitor = has_id ? name.find("conmon-") != std::string::npos : name == "conmon";
  if (is_monitor || (name.starts_with("session-") && name.ends_with(".scope"))) return CgroupRole::no_service;
  if (has_id || name.starts_with("lxc.payload.")) return CgroupRole::container;
  if (name.ends_with(".slice")) return CgroupRole::slice;
  const std::string suffix = folder.extension();
  const bool is_unit =
      suffix == ".service" || suffix == ".scope" || suffix == ".mount" || suffix == ".socket";
  return is_unit ? CgroupRole::unit : CgroupRole::plain;
}

// As --unit takes it. systemd puts an underscore before a name that could be taken for a file of the
// kernel's.
std::string unit_name_of(const fs::path& folder) {
  const bool is_plain = folder.extension() == ".service" || folder.extension() == ".scope";
  const std::string name = is_plain ? folder.stem() : folder.filename();
  return name.substr(name.size() > 1 && name.starts_with('_') ? 1 : 0);
}

std::vector<fs::path> cgroups_in(const fs::path& folder) {
  std::vector<fs::path> inner;
  std::error_code gone;
  // A cgroup has dozens of files, and a link for each cgroup in it.
  if (fs::hard_link_count(folder, gone) == 2) return inner;
  for (fs::directory_iterator entry(folder, gone); !gone && entry != fs::directory_iterator();
       entry.increment(gone)) {
    if (std::error_code ignored; entry->is_directory(ignored) && !entry->is_symlink(ignored))
      inner.push_back(entry->path());
  }
  std::ranges::sort(inner);
  return inner;
}

void add_processes_of(const fs::path& folder, CgroupRole owner, std::vector<pid_t>& pids) {
  for (const std::string& line : split(try_read_file(folder / "cgroup.procs").value_or(""), '\n')) {
    // One in another namespace of ids shows as 0.
    if (const pid_t pid = std::atoi(line.c_str()); pid > 0) pids.push_back(pid);
  }
  if (owner != CgroupRole::unit && owner != CgroupRole::container) return;
  for (const fs::path& inner : cgroups_in(folder)) {
    const CgroupRole role = role_of_cgroup(inner);
    if (owner == CgroupRole::container || role == CgroupRole::plain || role == CgroupRole::slice)
      add_processes_of(inner, owner, pids);
  }
}

}  // namespace

std::vector<fs::path> folders_of_cgroup(const fs::path& cgroup) {
  const fs::path inner = cgroup.relative_path();
  const fs::path mount = "/sys/fs/cgroup";
  std::vector<fs::path> folders{cgroup, mount / inner, mount / "memory" / inner, mount / "unified" / inner,
                                mount / "systemd" / inner};
  // Inside a cgroup namespace, /proc has other paths than the host's.
  for (const char* controller : {"", "memory"}) {
    if (const Cgroups::Folders found = Cgroups::of_this_system().at(cgroup, controller); !found.empty())
      folders.push_back(found.back());
  }
  std::erase_if(folders, [](const fs::path& folder) {
    std::error_code none;
    return !fs::exists(folder / "cgroup.procs", none);
  });
  return folders;
}

fs::path folder_of_cgroup(const fs::path& cgroup) {
  const std::vector<fs::path> folders = folders_of_cgroup(cgroup);
  std::error_code gone;
  return folders.empty() ? fs::path() : fs::canonical(folders.front(), gone);
}

std::vector<pid_t> processes_of_service(const fs::path& folder) {
  std::vector<pid_t> pids;
  add_processes_of(folder, role_of_cgroup(folder), pids);
  // Version 1 lists a process wherever it has a thread.
  std::ranges::sort(pids);
  pids.erase(std::unique(pids.begin(), pids.end()), pids.end());
  return pids;
}

// Empty if it is no service, or has yet to be named.
std::string ServiceFinder::name_of_container(const std::string& id, const std::vector<pid_t>& processes) {
  if (const auto known = earlier_names_.find(id); known != earlier_names_.end())
    return names_[id] = known->second;
  std::optional<ProcessStat> first;
  for (const pid_t pid : processes) {
    const std::optional<ProcessStat> each = read_process_stat(pid);
    if (each && (!first || each->start_ticks < first->start_ticks)) first = each;
  }
  // That one only holds a pod's namespaces.
  if (!first || (processes.size() == 1 && (first->name == "pause" || first->name == "catatonit"))) return "";
  const std::string name = find_container_name(id, *first);
  if (name.empty() && age_of_process(*first) < longest_wait_for_name) return "";
  return names_[id] = name.empty() ? id.substr(0, 12) : name;
}

void ServiceFinder::search(const Place& parent, std::vector<FoundService>& found) {
  if (!parent.is_in_unit) starts_.follow(parent.folder);
  for (const fs::path& folder : cgroups_in(parent.folder)) {
    const CgroupRole role = role_of_cgroup(folder);
    if (role == CgroupRole::no_service) continue;
    const std::string leaf = folder.filename();
    const bool is_part_of_unit =
        parent.is_in_unit && (role == CgroupRole::plain || role == CgroupRole::slice);
    const std::vector<pid_t> pids = is_part_of_unit ? std::vector<pid_t>() : processes_of_service(folder);
    const bool is_service = !pids.empty() && !std::ranges::binary_search(pids, ::getpid());
    FoundService service{ServiceSort::cgroup, parent.plain_prefix + leaf, folder};
    Place place = parent;
    place.folder = folder;
    if (role == CgroupRole::container) {
      const std::string id = container_id_in(leaf);
      service.sort = ServiceSort::container;
      service.name = id.empty()   ? leaf.substr(std::string_view("lxc.payload.").size())
                     : is_service ? name_of_container(id, pids)
                                  : "";
    } else if (role == CgroupRole::unit) {
      service = {ServiceSort::unit, parent.unit_prefix + unit_name_of(folder), folder};
      place = {folder, service.name + "/", service.name + "/", true};
    } else if (role == CgroupRole::plain) {
      place.plain_prefix = service.name + "/";
    }
    service.name = printable(service.name);
    if (is_service && !service.name.empty()) found.push_back(service);
    if (role != CgroupRole::container) search(place, found);
  }
}

std::vector<std::string> ServiceFinder::too_brief(const std::set<fs::path>& known) {
  std::vector<std::string> names;
  for (const fs::path& folder : starts_.never_seen(known)) names.push_back(printable(unit_name_of(folder)));
  return names;
}

std::vector<FoundService> ServiceFinder::below(const fs::path& folder) {
  earlier_names_ = std::exchange(names_, {});
  std::vector<FoundService> found;
  if (!folder.empty()) search({folder}, found);
  return found;
}

}  // namespace heapsoak
