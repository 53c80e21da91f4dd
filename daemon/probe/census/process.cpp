#include "probe/census/process.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "allocators/known_allocator.hpp"
#include "probe/built_in/built_in.hpp"
#include "probe/census/apart_heap.hpp"
#include "probe/census/callers.hpp"
#include "probe/hooks/displaced_jemalloc.hpp"
#include "probe/hooks/host.hpp"
#include "probe/hooks/other_entries.hpp"
#include "probe/hooks/real_allocator.hpp"
#include "probe/hooks/sandbox.hpp"
#include "probe/hooks/side_stack.hpp"
#include "probe/pages.hpp"

namespace heapsoak::census {
namespace {

using namespace std::chrono_literals;

constexpr Duration longest_wait_at_exit = 60s;
// So that a script's many short commands are not held up.
constexpr Duration least_life_for_last_look = 1s;

constinit MappingTable mappings;
constinit probe::ExecEnvironment environment;
constinit thread_local bool forked_inside = false;
constinit thread_local bool has_purged = false;
void (*purge)() = nullptr;
Duration born{};

void purge_at_signal(int) {
  const Aside aside;
  if (!aside.is_nested()) purge_once();
}

// No lock of ours is ever held across a call into the allocator, so these cannot deadlock with its own.
void before_fork() {
  forked_inside = std::exchange(is_aside, true);
  if (forked_inside) return;
  stack_lock.lock();
  apart::lock.lock();
  for (Shard& shard : root().shards) shard.lock.lock();
}

void after_fork() {
  if (forked_inside) return;
  for (Shard& shard : root().shards) shard.lock.unlock();
  apart::lock.unlock();
  stack_lock.unlock();
  is_aside = false;
}

void after_fork_in_child() {
  born = monotonic_now();
  root().forked_from = ::getppid();
  root().forked_at = ticks_in(born - root().start);
  root().moves = 0;
  root().is_worker = root().is_purge_asked = false;
  mappings.lock.reset();
  after_fork();
}

void read_request() {
  const char* mode = std::getenv(mode_variable);
  const char* preloads = std::getenv("LD_PRELOAD");
  if (mode == nullptr || preloads == nullptr) return;
  std::snprintf(environment.request_line.data(), environment.request_line.size(), "%s=%s", mode_variable,
                mode);
  std::snprintf(environment.preload_line.data(), environment.preload_line.size(), "LD_PRELOAD=%s", preloads);
  keeps_tables = std::strcmp(mode, "all") == 0;
  if (const char* stacks = std::getenv(apart_variable)) apart::choose_stacks(stacks);
  root().is_worker = std::strcmp(program_invocation_short_name, "heapsoak-worker") == 0;
  if (!keeps_tables || !root().is_worker) return;
  struct sigaction action {};
  action.sa_handler = purge_at_signal;
  action.sa_flags = SA_RESTART;
  ::sigaction(purge_signal(), &action, nullptr);
}

[[gnu::constructor]] void introduce_process() {
  const int callers_errno = errno;
  const Aside aside;
  Root& own = root();
  own.start = born = monotonic_now();
  own.real_malloc = reinterpret_cast<void*>(probe::real().malloc);
  own.is_glibc = probe::real().is_glibc;
  own.own_extent = own_code();
  own.mappings = &mappings;
  own.enter_pool = [](std::uint32_t number) { pool_stack = number != 0 ? stack_of_pool(number) : 0; };
  if (const auto allocator = ServingAllocator::behind(own.real_malloc)) {
    own.provider = allocator->provider.extent;
    own.core = allocator->core.extent;
    if (allocator->adapter != nullptr) purge = allocator->adapter->purge;
  }
  if (const probe::HookedAllocator built_in = probe::hook_built_in_allocator(); built_in.kind != nullptr) {
    own.is_glibc = false;
    own.core = {};
    purge = built_in.adapter != nullptr ? built_in.adapter->purge : nullptr;
  }
  probe::mend_displaced_jemalloc();
  probe::hook_other_entries();
  ::pthread_atfork(before_fork, after_fork, after_fork_in_child);
  read_request();
  fixed_tables();
  own.self = &own;
  errno = callers_errno;
}

// The first process of a command leads its session.
[[gnu::destructor]] void wait_for_last_look() {
  const Duration now = monotonic_now();
  if (!keeps_tables || environment.request_line.front() == '\0' ||
      (now - born < least_life_for_last_look && ::getsid(0) != ::getpid()))
    return;
  ExitStage running = ExitStage::running;
  root().exit_stage.compare_exchange_strong(running, ExitStage::waiting);
  while (root().exit_stage == ExitStage::waiting && monotonic_now() - now < longest_wait_at_exit)
    ::usleep(2000);
}

}  // namespace

constinit Root heapsoak_census;

void purge_once() {
  if (std::exchange(has_purged, true) || purge == nullptr ||
      !probe::sandbox::allows(probe::sandbox::no_filter))
    return;
  const int callers_errno = errno;
  probe::on_side_stack([] { purge(); });
  ++root().purges;
  errno = callers_errno;
}

FixedTables* map_fixed_tables() {
  if (!root().is_incomplete)
    root().fixed = static_cast<FixedTables*>(map_harness_pages(sizeof(FixedTables), MAP_NORESERVE));
  root().is_incomplete = root().fixed == nullptr;
  return root().fixed;
}

}  // namespace heapsoak::census

bool heapsoak::probe::step_aside() { return !std::exchange(census::is_aside, true); }
void heapsoak::probe::step_back() { census::is_aside = false; }

const heapsoak::probe::ExecEnvironment* heapsoak::probe::environment_to_pass_on() {
  return census::environment.request_line.front() != '\0' ? &census::environment : nullptr;
}

heapsoak::MappingTable* heapsoak::followed_mappings() { return &census::mappings; }
