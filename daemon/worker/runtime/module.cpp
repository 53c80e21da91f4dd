#include "worker/runtime/module.hpp"

#include <dlfcn.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstring>
#include <exception>
#include <string_view>
#include <utility>

#include "allocators/library.hpp"
#include "worker/runtime/exports.hpp"

namespace heapsoak::worker {
namespace {

Instance& instance_of(const heapsoak_host* host) {
  return *reinterpret_cast<Instance*>(const_cast<heapsoak_host*>(host));
}

[[gnu::cold, gnu::noinline]] void* map_arena_or_fail(Instance& instance, std::size_t size,
                                                     std::size_t alignment) {
  const std::size_t bytes = instance.host.arena_size;
  if (instance.arena.memory().empty()) {
    void* memory =
        ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory != MAP_FAILED) {
      // With huge pages, one touched byte would make 2 MiB resident.
      ::madvise(memory, bytes, MADV_NOHUGEPAGE);
      instance.arena = Arena({static_cast<std::byte*>(memory), bytes});
      if (void* block = instance.arena.allocate(size, alignment)) return block;
    }
  }
  if (std::exchange(instance.reported_full_arena, true)) return nullptr;
  if (instance.arena.memory().empty()) {
    std::fprintf(stderr, "heapsoak: cannot reserve the arena's %zu bytes: %s.", bytes, std::strerror(errno));
  } else {
    std::fprintf(stderr,
                 "heapsoak: the arena cannot give %zu bytes aligned to %zu: %zu of its %zu are in use.", size,
                 alignment, instance.arena.used(), bytes);
  }
  std::fputs(" The workload's `arena` key sets its size.\n", stderr);
  return nullptr;
}

void* arena_alloc(const heapsoak_host* host, std::size_t size, std::size_t alignment) {
  Instance& instance = instance_of(host);
  void* block = instance.arena.allocate(size, alignment);
  return block != nullptr ? block : map_arena_or_fail(instance, size, alignment);
}

// A fuzz target has no state, so the state's place carries the target.
int call_fuzz_target(void* target, const std::uint8_t* data, std::size_t size) {
  return reinterpret_cast<int (*)(const std::uint8_t*, std::size_t)>(target)(data, size);
}

}  // namespace

bool Module::open(Problem& problem) {
  library_ = ::dlopen(copy_.name(), RTLD_NOW | RTLD_LOCAL);
  if (library_ != nullptr) return true;
  std::string_view cause = ::dlerror();
  // The copy's name means nothing to the user.
  if (const std::string_view name = copy_.name(); cause.starts_with(name))
    cause.remove_prefix(std::min(cause.size(), name.size() + 2));
  problem.set("cannot load the module: %.*s", static_cast<int>(cause.size()), cause.data());
  forget_loader_error();
  return false;
}

bool Module::bind(Problem& problem) {
  const Exports exports(library_, "heapsoak_call");
  exports.find(call_, "heapsoak_call");
  if (call_ != nullptr) {
    exports.find(init_, "heapsoak_init");
    exports.find(fini_, "heapsoak_fini");
    exports.find(checksum_, "heapsoak_checksum");
    return true;
  }
  exports.find(fuzz_target_, "LLVMFuzzerTestOneInput");
  exports.find(fuzzer_init_, "LLVMFuzzerInitialize");
  call_ = call_fuzz_target;
  return fuzz_target_ != nullptr ||
         problem.set("the module exports neither %s nor %s; in C++, declare it extern \"C\"", "heapsoak_call",
                     "LLVMFuzzerTestOneInput");
}

bool Module::start(std::uint32_t thread, const HostSettings& settings, Problem& problem) {
  Instance& instance = instances_[thread];
  instance = {.host = {.size = sizeof(heapsoak_host),
                       .seed = settings.seed,
                       .thread_index = thread,
                       .thread_count = static_cast<std::uint32_t>(instances_.size()),
                       .params = settings.params.data(),
                       .param_count = settings.params.size(),
                       .arena_alloc = arena_alloc,
                       .arena_reset = [](const heapsoak_host* host) { instance_of(host).arena.reset(); },
                       .arena_size = settings.arena_bytes},
              .state = fuzz_target_};
  try {
    if (fuzzer_init_ != nullptr && thread == 0) {
      // A target may keep these pointers.
      static std::array<char*, 2> words{program_invocation_name, nullptr};
      static int argc = 1;
      static char** argv = words.data();
      fuzzer_init_(&argc, &argv);
    }
    const int status = init_ != nullptr ? init_(&instance.host, &instance.state) : 0;
    if (status != 0) return problem.set("heapsoak_init returned %d", status);
  } catch (const std::exception& error) {
    return problem.set("the module's set-up threw: %s", error.what());
  }
  instance.started = true;
  return true;
}

void Module::finish(std::uint32_t thread) {
  Instance& instance = instances_[thread];
  if (std::exchange(instance.started, false) && fini_ != nullptr) fini_(instance.state);
}

bool Module::unload() {
  if (library_ == nullptr) return true;
  ::dlclose(std::exchange(library_, nullptr));
  // dlclose says nothing when it keeps a library, as it does for one with unique symbols.
  void* kept = ::dlopen(copy_.name(), RTLD_LAZY | RTLD_NOLOAD);
  if (kept != nullptr) {
    ::dlclose(kept);
    copy_.keep_for_good();
  }
  forget_loader_error();
  // The library's destructors may have used its arenas.
  for (Instance& instance : instances_) {
    const std::span<std::byte> memory = std::exchange(instance.arena, {}).memory();
    if (!memory.empty()) ::munmap(memory.data(), memory.size());
  }
  return kept == nullptr;
}

}  // namespace heapsoak::worker
