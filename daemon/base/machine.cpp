#include "base/machine.hpp"

#include <sched.h>
#include <sys/utsname.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "base/cgroups.hpp"
#include "base/error.hpp"
#include "base/proc.hpp"
#include "base/text.hpp"

namespace heapsoak {
namespace {

std::string between(const std::string& text, std::string_view open, char close) {
  const std::size_t start = text.find(open);
  if (start == std::string::npos) return {};
  const std::string rest = text.substr(start + open.size());
  return rest.substr(0, rest.find(close));
}

// The positive numbers at the start of a file. "max" and -1, which mean no limit, give none.
std::vector<double> limits_in(const fs::path& file) {
  std::vector<double> numbers;
  for (const std::string& word : split(trim(try_read_file(file).value_or("")), ' ')) {
    const double number = std::strtod(word.c_str(), nullptr);
    if (number <= 0) break;
    numbers.push_back(number);
  }
  return numbers;
}

CgroupMemory cgroup_memory_in(const fs::path& root, const Cgroups& cgroups, const std::string& process) {
  const auto memory = proc_bytes(try_read_file(root / "proc/meminfo").value_or(""), "MemTotal");
  if (!memory) fail("cannot read the size of memory from /proc/meminfo; is /proc mounted?");
  CgroupMemory cgroup{.limit = *memory};
  for (const fs::path& folder : cgroups.of_process(process, "memory")) {
    for (const auto& [limit, charged] :
         {std::pair{"memory.max", "memory.current"}, {"memory.limit_in_bytes", "memory.usage_in_bytes"}}) {
      for (const double bytes : limits_in(folder / limit)) {
        if (bytes >= static_cast<double>(cgroup.limit)) continue;
        cgroup.limit = static_cast<std::int64_t>(bytes);
        for (const double used : limits_in(folder / charged))
          cgroup.charged = static_cast<std::int64_t>(used);
      }
    }
  }
  return cgroup;
}

void apply_cpu_quota(const Cgroups& cgroups, Machine& machine) {
  for (const fs::path& folder : cgroups.of_process("self", "cpu")) {
    std::vector<double> quota = limits_in(folder / "cpu.max");
    for (const char* name : {"cpu.cfs_quota_us", "cpu.cfs_period_us"}) {
      for (const double number : limits_in(folder / name)) quota.push_back(number);
    }
    if (quota.size() == 2)
      machine.cores = std::min(machine.cores, static_cast<unsigned>(std::ceil(quota[0] / quota[1])));
  }
}

}  // namespace

Machine describe_machine(const fs::path& root) {
  const auto text_of = [&](const char* file) { return try_read_file(root / file).value_or(""); };
  const Cgroups cgroups(root);
  utsname names{};
  ::uname(&names);
  cpu_set_t allowed;
  const int cores = ::sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  Machine machine{.hostname = printable(names.nodename),
                  .system = printable(between(text_of("etc/os-release"), "PRETTY_NAME=\"", '"')),
                  .kernel = printable(fmt::format("{} {} {}", names.sysname, names.release, names.machine)),
                  .cpu = printable(proc_field(text_of("proc/cpuinfo"), "model name").value_or("")),
                  .huge_pages = between(text_of("sys/kernel/mm/transparent_hugepage/enabled"), "[", ']'),
                  .cores = static_cast<unsigned>(cores),
                  .memory_bytes = static_cast<std::uint64_t>(cgroup_memory_in(root, cgroups, "self").limit)};
  apply_cpu_quota(cgroups, machine);
  return machine;
}

CgroupMemory cgroup_memory_of(pid_t pid) {
  return cgroup_memory_in("/", Cgroups::of_this_system(), std::to_string(pid));
}

fs::path private_dir() {
  const fs::path here = fs::read_symlink("/proc/self/exe").parent_path();
  for (const fs::path& prefix : {here, here.parent_path()}) {
    if (fs::exists(prefix / HEAPSOAK_PRIVATE_DIR / "heapsoak-worker")) return prefix / HEAPSOAK_PRIVATE_DIR;
  }
  fail("cannot find {}/heapsoak-worker in {} or its parent; the build or installation is incomplete",
       HEAPSOAK_PRIVATE_DIR, here.string());
}

}  // namespace heapsoak
