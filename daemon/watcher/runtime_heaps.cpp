#include "watcher/runtime_heaps.hpp"

#include <algorithm>
#include <cmath>

#include "runtimes/shared/tuned_garbage.hpp"

namespace heapsoak {

std::string RuntimeHeaps::look(const runtimes::KnownRuntime& runtime, runtimes::RuntimeProcess process,
                               std::int64_t malloc_bytes, Sample& figures) {
  process.is_ours = are_ours_;
  auto known = processes_.find(process.pid);
  // It may have made an exec.
  if (known == processes_.end() || known->second.code != process.code.range) {
    processes_.erase(process.pid);
    known =
        processes_
            .emplace(process.pid,
                     Process{process.code.range, 0, monotonic_now(), {runtime, runtime.make_gauge(process)}})
            .first;
    if (const std::int64_t bytes = runtimes::tuned_garbage_of(process, runtime); bytes > 0) {
      std::int64_t& most = tuned_garbage_bytes_[std::string(runtime.name)];
      most = std::max(most, bytes);
    }
  }
  Process& own = known->second;
  own.thread = process.thread;
  own.heap.look(process, monotonic_now() - own.met_at, malloc_bytes, figures);
  return own.heap.unread_because();
}

void RuntimeHeaps::keep_only(std::span<const ProcessStat> living) {
  std::erase_if(processes_, [&](const auto& entry) {
    return std::ranges::count(living, entry.first, &ProcessStat::pid) == 0;
  });
}

std::map<pid_t, runtimes::FollowedHeap*> RuntimeHeaps::heaps() {
  std::map<pid_t, runtimes::FollowedHeap*> all;
  for (auto& [pid, process] : processes_) all[pid] = &process.heap;
  return all;
}

void RuntimeHeaps::look_at_stacks(std::int64_t age_ms) {
  if (!sites_.wants_look(age_ms)) return;
  runtimes::RuntimeStacks stacks;
  for (const auto& [pid, process] : processes_) process.heap.gauge().add_stacks(process.thread, stacks);
  if (stacks.levels.empty()) return;
  sites_.add(age_ms, std::move(stacks));
  growing_ = sites_.sites();
}

void RuntimeHeaps::add_sites(WatchNews& news) const {
  for (const auto& [pid, process] : processes_)
    news.program.proven_heap_growth += std::llround(process.heap.gauge().proven_growth());
  news.program.tuned_garbage_bytes = tuned_garbage_bytes_;
  if (!growing_) return;
  if (!news.sites) news.sites.emplace();
  news.sites->insert(news.sites->end(), growing_->begin(), growing_->end());
  sites_.known_sites().add_to(news.known);
}

}  // namespace heapsoak
