#include "probe/counting/process.hpp"

#include <pthread.h>

#include <cstdio>
#include <cstring>
#include <utility>

#include "allocators/known_allocator.hpp"
#include "probe/built_in/built_in.hpp"
#include "probe/counting/ledger.hpp"
#include "probe/counting/own_allocator.hpp"
#include "probe/counting/page_sizes.hpp"
#include "probe/counting/request.hpp"
#include "probe/counting/sampling.hpp"
#include "probe/hooks/displaced_jemalloc.hpp"
#include "probe/hooks/handover.hpp"
#include "probe/hooks/other_entries.hpp"
#include "probe/hooks/side_stack.hpp"

namespace heapsoak::probe {
namespace {

struct RegionFile {
  Region* region = nullptr;
  int descriptor = -1;  // none if nobody could be sent it
};

int unsent_descriptor = -1;
bool is_introduced = false;
constinit thread_local RegionFile childs_region;
constinit thread_local bool forked_inside = false;
void (*read_statistics)(Sample&) = nullptr;

RegionFile make_region(bool to_send) {
  if (!sandbox::allows(sandbox::own_pages)) return {};
  to_send = to_send && sandbox::allows(sandbox::handover);
  const SharedPages shared = to_send ? share_pages(region_name, sizeof(Region)) : SharedPages{};
  if (shared.address != nullptr) return {static_cast<Region*>(shared.address), shared.descriptor};
  return {static_cast<Region*>(map_harness_pages(sizeof(Region), MAP_NORESERVE))};
}

// If the watcher is gone or out of reach, the program runs on unwatched.
void send_region(int descriptor) {
  hand_over(descriptor, process.environment.request_line.data() + std::strlen(request_variable) + 3);
}

// The parent goes on changing its region, so the child's is made before the fork. No lock is held across
// the fork, since an allocator takes its own for it, and maps memory under them.
void before_fork() {
  const int callers_errno = errno;
  forked_inside = !step_aside();
  Region& parents = *process.region;
  childs_region = make_region(process.is_program());
  if (Region* childs = childs_region.region) {
    childs->identity = parents.identity;
    childs->settled_bytes = childs->inherited_bytes = live_bytes_in(parents);
    const std::lock_guard guard(parents.mappings.lock);
    childs->mappings.copy_from(parents.mappings);
  }
  errno = callers_errno;
}

void after_fork_in_parent() {
  const int callers_errno = errno;
  if (childs_region.region != nullptr) ::syscall(SYS_munmap, childs_region.region, sizeof(Region));
  close_file(childs_region.descriptor);
  if (!forked_inside) step_back();
  errno = callers_errno;
}

void after_fork_in_child() {
  // With no room for a region the child stays aside, and counts nothing on this thread.
  if (childs_region.region == nullptr) return;
  const int callers_errno = errno;
  childs_region.region->pid = ::getpid();
  Region* parents = std::exchange(process.region, childs_region.region);
  // A fork from a signal handler returns to code that still uses the old region.
  if (!forked_inside) ::syscall(SYS_munmap, parents, sizeof(Region));
  if (!process.is_program()) process.purpose = Purpose::counts;
  forget_sampled_addresses();
  send_region(childs_region.descriptor);
  ledger::leave_account_behind();
  if (!forked_inside) step_back();
  errno = callers_errno;
}

// A symbol's address proves nothing, since a program may define malloc and still pass requests on.
bool requests_arrive_here() {
  auto* const allocate = reinterpret_cast<decltype(&::malloc)>(::dlsym(RTLD_DEFAULT, "malloc"));
  auto* const release = reinterpret_cast<decltype(&::free)>(::dlsym(RTLD_DEFAULT, "free"));
  const std::uint64_t before = ledger::uncounted_requests;
  void* block = allocate(1);
  const bool arrived = ledger::uncounted_requests != before;
  release(block);
  return arrived;
}

void describe_allocator(Identity& identity) {
  const auto allocator = ServingAllocator::behind(reinterpret_cast<const void*>(real().malloc));
  // After that, since it may attach the same adapter.
  const HookedAllocator built_in = hook_built_in_allocator();
  identity.has_built_in = built_in.kind != nullptr && page_sizes::set_up();
  identity.is_bypassed = !requests_arrive_here();
  if (!allocator) return;
  std::snprintf(identity.provider_path.data(), identity.provider_path.size(), "%s", allocator->provider.path);
  identity.provider = allocator->provider.extent;
  identity.core = allocator->core.extent;
  const AllocatorAdapter* adapter = identity.has_built_in ? built_in.adapter : allocator->adapter;
  if (adapter != nullptr) process.purge = adapter->purge;
  // glibc's would walk the whole heap inside one of the program's calls.
  if (adapter != nullptr && (identity.has_built_in || !allocator->is_glibc()))
    read_statistics = adapter->read_statistics;
  if (allocator->is_glibc()) return;
  if (const KnownAllocator* kind = allocator->kind()) trust_size_classes(kind->size_classes);
  identity.core_data = allocator->core.zeroed_data;
}

bool read_request() {
  const char* request = std::getenv(request_variable);
  const char* preloads = std::getenv("LD_PRELOAD");
  if (request == nullptr || std::strlen(request) != request_length || preloads == nullptr) return false;
  std::snprintf(process.environment.request_line.data(), process.environment.request_line.size(), "%s=%s",
                request_variable, request);
  std::snprintf(process.environment.preload_line.data(), process.environment.preload_line.size(),
                "LD_PRELOAD=%s", preloads);
  process.clock = request[1] == 'c' ? ClockKind::cycle_counter : ClockKind::monotonic;
  process.purpose = static_cast<Purpose>(request[0]);
  // Nobody listens for what a module starts.
  if (!process.is_program()) ::unsetenv(request_variable);
  return true;
}

[[gnu::constructor]] void introduce_process() {
  const int callers_errno = errno;
  step_aside();
  own_region();
  own_allocator::watch();
  own_allocator::settle(mend_displaced_jemalloc());
  hook_other_entries();
  ::pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
  send_region_once();
  ledger::restart_events();
  step_back();
  errno = callers_errno;
}

}  // namespace

void send_region_once() {
  if (std::exchange(is_introduced, true)) return;
  Identity& identity = own_region().identity;
  identity.knows_usable_sizes = real().usable_size != nullptr;
  identity.is_glibc = real().is_glibc;
  identity.family = monotonic_now().count() << 22 ^ ::getpid();
  identity.own_extent = Library::containing(&process).value_or(Library{}).extent;
  if (!read_request()) return close_file(unsent_descriptor);
  if (process.is_program()) describe_allocator(identity);
  send_region(unsent_descriptor);
}

const ExecEnvironment* environment_to_pass_on() {
  return process.is_program() ? &process.environment : nullptr;
}

Region& own_region() {
  if (process.region != nullptr) return *process.region;
  const int callers_errno = errno;
  // Before libc's own constructor there is no environment to ask.
  const RegionFile made = make_region(environ == nullptr || std::getenv(request_variable) != nullptr);
  if (made.region == nullptr) std::abort();
  made.region->pid = ::getpid();
  unsent_descriptor = made.descriptor;
  errno = callers_errno;
  return *(process.region = made.region);
}

void refresh_statistics() {
  if (read_statistics == nullptr) return;
  process.region->statistics.refresh(
      [](Sample& figures) { on_side_stack([&] { read_statistics(figures); }); });
}

}  // namespace heapsoak::probe

heapsoak::MappingTable* heapsoak::followed_mappings() {
  probe::Region& region = probe::own_region();
  return probe::owns_region() ? &region.mappings : nullptr;
}
