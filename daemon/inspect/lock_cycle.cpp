#include "inspect/lock_cycle.hpp"

#include <fmt/format.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "base/proc.hpp"
#include "inspect/remote_memory.hpp"

namespace heapsoak {
namespace {

// A plain mutex is 2 while anyone waits. A robust one holds its owner.
constexpr std::uint32_t contended = 2;

std::optional<LockWait> wait_of(const fs::path& task, pid_t process, std::optional<RemoteMemory>& memory) {
  std::istringstream call(try_read_file(task / "syscall").value_or(""));
  long number = -1;
  std::uintptr_t address = 0;
  std::uint64_t operation = 0;
  std::uint64_t expected = 0;
  std::uint64_t timeout = 0;
  call >> number >> std::hex >> address >> operation >> expected >> timeout;
  const auto command = static_cast<int>(operation) & FUTEX_CMD_MASK;
  const auto value = static_cast<std::uint32_t>(expected);
  if (!call || number != SYS_futex || (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET) ||
      timeout != 0 || (value != contended && (value & FUTEX_WAITERS) == 0))
    return std::nullopt;
  if (!memory) memory.emplace(process);
  const std::optional<pthread_mutex_t> mutex = memory->read<pthread_mutex_t>(address);
  if (!mutex || static_cast<std::uint32_t>(mutex->__data.__lock) != value || mutex->__data.__owner <= 0 ||
      mutex->__data.__nusers == 0)
    return std::nullopt;
  const std::string status = try_read_file(task / "status").value_or("");
  const std::string ids(proc_field(status, "NSpid").value_or(""));
  return LockWait{
      std::atoi(ids.c_str() + (ids.find_last_of(" \t") + 1)), mutex->__data.__owner, address, 0,
      std::atoll(std::string(proc_field(status, "voluntary_ctxt_switches").value_or("")).c_str())};
}

}  // namespace

std::vector<LockWait> cycle_among(const std::vector<LockWait>& waits) {
  std::map<pid_t, LockWait> unvisited;
  for (const LockWait& wait : waits) unvisited[wait.thread] = wait;
  while (!unvisited.empty()) {
    std::vector<LockWait> path;
    for (auto next = unvisited.begin(); next != unvisited.end(); next = unvisited.find(path.back().owner))
      path.push_back(unvisited.extract(next).mapped());
    const auto start = std::ranges::find(path, path.back().owner, &LockWait::thread);
    if (start != path.end()) return {start, path.end()};
  }
  return {};
}

std::vector<LockWait> lock_waits_in(pid_t process) {
  std::vector<LockWait> waits;
  std::optional<RemoteMemory> memory;
  std::error_code gone;
  for (fs::directory_iterator task(fmt::format("/proc/{}/task", process), gone);
       !gone && task != fs::directory_iterator(); task.increment(gone)) {
    std::optional<LockWait> wait = wait_of(task->path(), std::atoi(task->path().filename().c_str()), memory);
    if (!wait) continue;
    wait->process = process;
    waits.push_back(*wait);
  }
  return waits;
}

}  // namespace heapsoak
