#include "watcher/worker_ends.hpp"

#include <sys/wait.h>
#include <algorithm>

#include "probe/crashed_children.hpp"

namespace heapsoak {
namespace {

constexpr Duration longest_wait_for_status = std::chrono::seconds(2);
constexpr std::size_t most_programs_of_workers = 32;
// So that a long healthy past does not outvote the present.
constexpr std::int64_t most_remembered_exits = 64;

}  // namespace

bool is_failed_exit(int wait_status) {
  if (WIFEXITED(wait_status)) {
    const int code = WEXITSTATUS(wait_status);
    return code != 0 && code != 128 + SIGINT && code != 128 + SIGTERM;
  }
  const int signal = WTERMSIG(wait_status);
  return signal == SIGKILL || signal == SIGALRM || signal == SIGXCPU || signal == SIGXFSZ ||
         probe::is_crash_signal(signal);
}

void WorkerEnds::see_alive(pid_t pid, const std::string& name, bool is_fork, Duration age, Duration now) {
  Life& life = lives_[pid];
  std::tie(life.name, life.is_fork, life.age, life.seen_at) = std::tuple(name, is_fork, age, now);
  life.gone_at.reset();
}

void WorkerEnds::note_status(pid_t pid, int wait_status) {
  if (const auto life = lives_.find(pid); life != lives_.end()) life->second.wait_status = wait_status;
}

void WorkerEnds::note_gone(pid_t pid, Duration now) {
  if (const auto life = lives_.find(pid); life != lives_.end() && !life->second.gone_at)
    life->second.gone_at = now;
}

void WorkerEnds::tend(Duration now, std::int64_t age_ms) {
  std::erase_if(lives_, [&](const auto& entry) {
    const Life& life = entry.second;
    if (!life.gone_at || (!life.wait_status && now - *life.gone_at < longest_wait_for_status)) return false;
    // It has ended at some time between two looks.
    const Duration unseen = std::min((*life.gone_at - life.seen_at) / 2, shortest_life_of_worker / 4);
    if (life.age + unseen >= shortest_life_of_worker) count(life, age_ms);
    return true;
  });
}

void WorkerEnds::count(const Life& life, std::int64_t age_ms) {
  const int status = life.wait_status.value_or(0);
  // One crash is a finding already.
  if (WIFSIGNALED(status) && probe::is_crash_signal(WTERMSIG(status))) return;
  if (!tallies_.contains(life.name) && tallies_.size() == most_programs_of_workers)
    tallies_.erase(
        std::ranges::min_element(tallies_, {}, [](const auto& each) { return each.second.failures; }));
  WorkerExits& tally = tallies_.try_emplace(life.name, WorkerExits{life.name}).first->second;
  if (tally.count == most_remembered_exits) {
    tally.count /= 2;
    tally.failures /= 2;
  }
  ++tally.count;
  const bool has_lost_its_client = life.is_fork && WIFSIGNALED(status) && WTERMSIG(status) == SIGPIPE;
  if (!is_failed_exit(status) && !has_lost_its_client) return;
  ++tally.failures;
  std::tie(tally.last_wait_status, tally.last_failure_ms) = std::pair(status, age_ms);
}

std::vector<WorkerExits> WorkerEnds::tallies() const {
  std::vector<WorkerExits> failing;
  for (const auto& [name, tally] : tallies_) {
    if (tally.failures > 0) failing.push_back(tally);
  }
  return failing;
}

}  // namespace heapsoak
