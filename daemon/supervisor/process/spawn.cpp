#include "supervisor/process/spawn.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/inherited.hpp"
#include "base/process.hpp"
#include "base/spawn.hpp"
#include "base/text.hpp"
#include "probe/region.hpp"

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
  const Descriptor payload =
      launch.payload.empty() ? Descriptor() : hold_in_memory("heapsoak-payload", launch.payload);
  inheritance.give(payload              ? payload.get()
                   : launch.inputs >= 0 ? launch.inputs
                                        : nothing.get(),
                   protocol::inputs_descriptor);
  for (const int descriptor : launch.passed_descriptors) inheritance.give_next(descriptor);
  std::vector<std::string> preloads(launch.preloads.size());
  std::ranges::transform(launch.preloads, preloads.begin(),
                         [&](const fs::path& path) { return inheritance.preload_name(path); });
  Settings settings = launch.env;
  // Should this process itself be soaked, its workers must still get the allocators that they are given.
  if (std::getenv(probe::request_variable) != nullptr) settings.try_emplace(probe::request_variable, "off");
  if (!preloads.empty()) settings["LD_PRELOAD"] = join(preloads, ":");
  const posix_spawn_file_actions_t* actions = inheritance.finish();
  const InheritedDescriptorLimit childs_limit;
  const pid_t pid = spawn_afresh(launch.command, environment_with(settings), *actions, POSIX_SPAWN_SETPGROUP);
  return {pid, std::move(commands.write), std::move(replies.read), std::move(output.read)};
}

}  // namespace heapsoak
