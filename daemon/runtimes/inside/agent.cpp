#include "runtimes/inside/agent.hpp"

#include <cerrno>
#include <ctime>
#include <utility>

#include "allocators/library.hpp"
#include "probe/counting/process.hpp"

namespace heapsoak::probe {
namespace inside {
namespace {

constinit Agent* offered = nullptr;
constinit std::atomic<Agent*> bound{nullptr};
constinit std::atomic<bool> has_searched_again{false};
constinit thread_local bool is_tending = false;

std::int64_t threads_cpu_ns() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

void try_to_bind(Agent& agent) {
  if (bound != nullptr) return;
  const bool stepped_aside = step_aside();
  if (agent.bind()) bound = &agent;
  forget_loader_error();
  if (stepped_aside) step_back();
}

}  // namespace

void offer(Agent& agent) {
  const int callers_errno = errno;
  agent.next = std::exchange(offered, &agent);
  try_to_bind(agent);
  errno = callers_errno;
}

RuntimeReport& report() { return process.region->runtime; }

void answer_with(RuntimeReport::Heap& heap, void (*collect)()) {
  const std::uint32_t asked = report().collections_asked;
  const std::int64_t start = threads_cpu_ns();
  heap.collection_ns = 0;
  collect();
  heap.collection_ns += threads_cpu_ns() - start;
  heap.live_bytes = heap.used_bytes.load();
  heap.answered = asked;
}

}  // namespace inside

// A watcher looks only where it has seen a runtime, which a server may have loaded as a plugin.
void at_moment(Moment moment) {
  if (!process.is_program()) return;
  const inside::Agent* agent = inside::bound;
  const bool may_search = agent == nullptr && moment < Moment::opening && !inside::has_searched_again &&
                          inside::report().looks > 0;
  if ((agent == nullptr && !may_search) || !sandbox::allows(sandbox::no_filter) ||
      std::exchange(inside::is_tending, true))
    return;
  const int callers_errno = errno;
  if (agent != nullptr) {
    agent->tend(moment);
  } else if (!inside::has_searched_again.exchange(true)) {
    for (inside::Agent* each = inside::offered; each != nullptr; each = each->next)
      inside::try_to_bind(*each);
  }
  errno = callers_errno;
  inside::is_tending = false;
}

}  // namespace heapsoak::probe
