#include "supervisor/process/launch.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include <csignal>

#include "base/error.hpp"
#include "base/inherited.hpp"
#include "base/process.hpp"
#include "base/random.hpp"
#include "base/text.hpp"
#include "config/masking.hpp"
#include "probe/region.hpp"
#include "supervisor/kinds/wasm_layout.hpp"

namespace heapsoak {
namespace {

// The descriptors that a child gets, and no others.
class Inheritance {
 public:
  Inheritance() { ::posix_spawn_file_actions_init(&actions_); }
  Inheritance(const Inheritance&) = delete;
  ~Inheritance() { ::posix_spawn_file_actions_destroy(&actions_); }

  void give(int mine, int childs) {
    // A copy above all of the child's numbers cannot be overwritten before its turn.
    copies_.emplace_back(::fcntl(mine, F_DUPFD_CLOEXEC, 16 + inherited().descriptors.size()));
    if (!copies_.back()) fail_errno("cannot copy a descriptor");
    ::posix_spawn_file_actions_adddup2(&actions_, copies_.back().get(), childs);
  }

  int give_next(int mine) {
    give(mine, next_spare_);
    return next_spare_++;
  }

  std::string preload_name(const fs::path& library) {
    return name_for_preload(library, [this](Descriptor opened) {
      return fmt::format("/proc/self/fd/{}", give_next(opened.get()));
    });
  }

  const posix_spawn_file_actions_t* finish() {
    ::posix_spawn_file_actions_addclosefrom_np(&actions_, next_spare_);
    return &actions_;
  }

 private:
  posix_spawn_file_actions_t actions_{};
  std::vector<Descriptor> copies_;
  int next_spare_ = protocol::first_free_descriptor;
};

Descriptor hold_in_memory(const char* name, std::string_view bytes) {
  Descriptor file = make_memory_file(name);
  if (!write_all(file.get(), bytes)) fail_errno("cannot hold the file {} in memory", name);
  return file;
}

}  // namespace

const AllocatorPlan& plain_glibc() {
  static const AllocatorPlan glibc{.name = "glibc", .base = "glibc"};
  return glibc;
}

const AllocatorPlan& twin_allocator(const WorkloadPlan& workload) {
  return workload.wasm && workload.wasm->twin ? *workload.wasm->twin : plain_glibc();
}

const AllocatorPlan& allocator_of(const ProcessRecord& process, const WorkloadPlan& workload,
                                  const Plan& plan) {
  if (process.role == Role::twin) return twin_allocator(workload);
  return *std::ranges::find(plan.allocators_of(workload), process.allocator, &AllocatorPlan::name);
}

Launch Launcher::proof_of(const AllocatorPlan& allocator) const {
  // glibc is preloaded by name too, which puts it ahead of anything in /etc/ld.so.preload.
  return {.command = {private_folder / "heapsoak-worker", allocator.name, allocator.library, ""},
          .preloads = {allocator.library.empty() ? "libc.so.6" : allocator.library},
          .env = allocator.env,
          .memory_limit = std::max(plan.memory_limit, gib),
          .call_timeout = plan.call_timeout};
}

Launch Launcher::watcher(const WorkloadPlan& workload, const AllocatorPlan& allocator) const {
  return {
      .peer = protocol::Peer::watcher,
      .command = {private_folder / "heapsoak-watcher", fmt::format("{}/{}", workload.name, allocator.name)},
      .secrets = secrets_of(workload, allocator),
      .setup = {.clock = clock.kind, .counted = true, .waits_for_turns = false},
      .watch = WatchOrder{.command = *workload.command,
                          .probe = private_folder / "libheapsoak-count.so",
                          .allocator = allocator.library,
                          .allocator_env = allocator.env,
                          .memory_limit = plan.memory_limit,
                          .answer_timeout = plan.call_timeout,
                          .signals = inherited().signals,
                          .descriptors = inherited().descriptors,
                          .wants_sites = workload.wants_sites && plan.checks.trend},
      .memory_limit = plan.memory_limit,
      .call_timeout = plan.call_timeout};
}

Launch Launcher::worker(const WorkloadPlan& workload, const AllocatorPlan& allocator, Role role,
                        int inputs) const {
  if (workload.command) return watcher(workload, allocator);
  Launch launch = proof_of(allocator);
  launch.command[1] = fmt::format("{}/{}/{}", workload.name, allocator.name, name_of(role));
  launch.command[3] = workload.module_to_load();
  for (const auto& [name, value] : workload.params)
    launch.command.push_back(fmt::format("{}={}", name, value));
  launch.setup = {.seed = plan.seed,
                  .arena_bytes = workload.arena_bytes,
                  .rate = workload.rate.value_or(0),
                  .threads = workload.threads,
                  .clock = clock.kind,
                  .timed = role != Role::twin,
                  .counted = role == Role::twin || workload.counted_in_place(),
                  .waits_for_turns = workload.schedule == Schedule::rounds,
                  .has_inputs = inputs >= 0,
                  .has_pattern = workload.pattern != nullptr,
                  .batches_samples = !plan.calls,
                  .lap = workload.trace ? workload.trace->lap() : Lap{}};
  if (launch.setup.counted)
    launch.preloads.insert(launch.preloads.begin(), private_folder / "libheapsoak-count.so");
  launch.inputs = workload.trace ? workload.trace->file->get() : inputs;
  launch.secrets = secrets_of(workload, allocator);
  launch.workload = &workload;
  launch.pattern = workload.pattern;
  launch.memory_limit = plan.memory_limit;
  return workload.wasm ? in_node(std::move(launch), *this, workload, allocator, role) : launch;
}

std::uint64_t descriptors_needed(const Plan& plan, std::size_t processes) {
  // For the store, the listener, a few clients and the start of a process.
  constexpr std::uint64_t own = 48;
  // Three pipes, and the file that tells its size.
  constexpr std::uint64_t for_a_process = 4;
  std::uint64_t needed = own + for_a_process * processes;
  for (const WorkloadPlan& workload : plan.workloads) {
    // The held module, and the twin's listener.
    needed +=
        (workload.module.empty() ? 0 : 2) + (workload.input_files.empty() ? 0 : 1) + (workload.trace ? 1 : 0);
  }
  return needed;
}

Child spawn(const Launch& launch, int page_descriptor) {
  Pipe commands;
  Pipe replies;
  Pipe output;
  const Descriptor nothing(::open("/dev/null", O_RDONLY | O_CLOEXEC));
  Inheritance inheritance;
  inheritance.give(nothing.get(), STDIN_FILENO);
  inheritance.give(output.write.get(), STDOUT_FILENO);
  inheritance.give(output.write.get(), STDERR_FILENO);
  inheritance.give(commands.read.get(), protocol::command_descriptor);
  inheritance.give(replies.write.get(), protocol::reply_descriptor);
  inheritance.give(page_descriptor, protocol::page_descriptor);
  if (launch.pattern) {
    inheritance.give(hold_in_memory("heapsoak-pattern", pattern::pack(launch.pattern->program)).get(),
                     protocol::inputs_descriptor);
  } else if (launch.watch) {
    inheritance.give(hold_in_memory("heapsoak-order", pack(*launch.watch)).get(),
                     protocol::inputs_descriptor);
    for (const int descriptor : launch.watch->descriptors) inheritance.give_next(descriptor);
  } else {
    inheritance.give(launch.inputs >= 0 ? launch.inputs : nothing.get(), protocol::inputs_descriptor);
  }

  std::vector<std::string> preloads(launch.preloads.size());
  std::ranges::transform(launch.preloads, preloads.begin(),
                         [&](const fs::path& path) { return inheritance.preload_name(path); });
  Settings settings = launch.env;
  // Should this process itself be soaked, its workers must still get the allocators that they are given.
  if (std::getenv(probe::request_variable) != nullptr) settings.try_emplace(probe::request_variable, "off");
  if (!preloads.empty()) settings["LD_PRELOAD"] = join(preloads, ":");
  const std::vector<std::string> environment = environment_with(settings);

  const sigset_t every_signal = signal_set(~std::uint64_t{0});
  const sigset_t no_signal = signal_set(0);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setsigdefault(&attributes, &every_signal);
  ::posix_spawnattr_setsigmask(&attributes, &no_signal);
  ::posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
  pid_t pid = 0;
  const posix_spawn_file_actions_t* actions = inheritance.finish();
  const InheritedDescriptorLimit childs_limit;
  const int error = ::posix_spawn(&pid, launch.command.front().c_str(), actions, &attributes,
                                  pointers_to(launch.command).data(), pointers_to(environment).data());
  ::posix_spawnattr_destroy(&attributes);
  if (error != 0) fail("cannot start {}: {}", launch.command.front(), std::strerror(error));
  return {pid, std::move(commands.write), std::move(replies.read), std::move(output.read)};
}

std::vector<fs::path> order_inputs(const WorkloadPlan& workload, std::uint64_t seed) {
  std::vector<fs::path> files = workload.input_files;
  Random(seed).shuffle(files);
  return files;
}

Descriptor pack_inputs(const WorkloadPlan& workload, std::uint64_t seed) {
  if (workload.input_files.empty()) return {};
  const std::vector<fs::path> files = order_inputs(workload, seed);
  Descriptor packed = make_memory_file("heapsoak-inputs");
  std::vector<std::uint64_t> index{files.size()};
  std::uint64_t offset = sizeof(std::uint64_t) + files.size() * sizeof(protocol::InputSpan);
  for (const fs::path& file : files) {
    // Aligned as malloc's blocks are, since that is what a fuzz target is used to.
    offset = (offset + 15) / 16 * 16;
    const Descriptor source(::open(file.c_str(), O_RDONLY | O_CLOEXEC));
    ::lseek(packed.get(), static_cast<off_t>(offset), SEEK_SET);
    std::uint64_t size = 0;
    for (ssize_t moved = 1; moved != 0; size += moved) {
      moved = source ? ::sendfile(packed.get(), source.get(), nullptr, gib) : -1;
      if (moved < 0) fail_errno("{}: inputs: cannot read {}", workload.inputs_where, file.string());
    }
    index.insert(index.end(), {offset, size});
    offset += size;
  }
  ::lseek(packed.get(), 0, SEEK_SET);
  // The spare bytes keep an empty last input, and a read just past the last one, inside the file.
  if (!write_all(packed.get(),
                 {reinterpret_cast<const char*>(index.data()), index.size() * sizeof(std::uint64_t)}) ||
      ::ftruncate(packed.get(), static_cast<off_t>(offset + 64)) != 0) {
    fail_errno("{}: cannot hold the inputs in memory", workload.inputs_where);
  }
  return packed;
}

}  // namespace heapsoak
