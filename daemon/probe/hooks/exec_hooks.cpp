// Keeps the probe and the allocator in the environment of whatever a program executes, even if it has
// cleared that. These run between vfork and exec, and so use nothing but the stack.
#include <alloca.h>
#include <dlfcn.h>
#include <spawn.h>
#include <unistd.h>

#include <cstdarg>
#include <cstring>

#include "probe/hooks/host.hpp"
#include "probe/hooks/sandbox.hpp"
#include "probe/preloads.hpp"

namespace heapsoak::probe {
namespace {

constexpr std::string_view preload_prefix = "LD_PRELOAD=";

using Words = char* const*;

struct RealExec {
  decltype(&::execve) execve;
  decltype(&::execvpe) execvpe;
  decltype(&::fexecve) fexecve;
  decltype(&::posix_spawn) posix_spawn;
  decltype(&::posix_spawnp) posix_spawnp;
};

RealExec found_exec;

const RealExec& real_exec() {
  if (found_exec.execve != nullptr) return found_exec;
  const auto find = []<typename Function>(Function*& function, const char* name) {
    function = reinterpret_cast<Function*>(::dlsym(RTLD_NEXT, name));
  };
  find(found_exec.execvpe, "execvpe");
  find(found_exec.fexecve, "fexecve");
  find(found_exec.posix_spawn, "posix_spawn");
  find(found_exec.posix_spawnp, "posix_spawnp");
  find(found_exec.execve, "execve");
  return found_exec;
}

// dlsym takes a lock, which the child of a fork may never get.
[[gnu::constructor]] void find_exec_early() { real_exec(); }

template <typename Execute>
int with_probe(Words environment, Execute execute) {
  const ExecEnvironment* own = environment_to_pass_on();
  if (own == nullptr) return execute(environment);
  const char* request = own->request_line.data();
  std::size_t count = 0;
  while (environment != nullptr && environment[count] != nullptr) ++count;
  auto* const lines = static_cast<char**>(alloca((count + 3) * sizeof(char*)));
  char** end = lines;
  std::string_view others;
  for (char* line : std::span(environment, count)) {
    const bool is_request = std::strncmp(line, request, std::strcspn(request, "=") + 1) == 0;
    if (is_request && std::strcmp(line, request) != 0) return execute(environment);
    if (std::string_view(line).starts_with(preload_prefix)) {
      others = line + preload_prefix.size();
    } else if (!is_request) {
      *end++ = line;
    }
  }
  const std::string_view ours = own->preload_line.data() + preload_prefix.size();
  const std::string_view probe(ours.data(), std::min(ours.find(':'), ours.size()));
  const std::size_t room = ours.size() * 2 + others.size() + 3;
  auto* const preloads = static_cast<char*>(alloca(preload_prefix.size() + room));
  merge_preloads(probe, others, probe == ours ? "" : ours.data() + (ours.rfind(':') + 1),
                 {std::ranges::copy(preload_prefix, preloads).out, room});
  // A filter outlives an exec, and the next probe would not know of it. The loader skips blanks.
  if (sandbox::allows(sandbox::handover | sandbox::own_pages | sandbox::sampling | sandbox::dead_threads)) {
    *end++ = const_cast<char*>(request);
  } else {
    std::memset(preloads + preload_prefix.size(), ' ', probe.size());
  }
  *end++ = preloads;
  *end = nullptr;
  return execute(lines);
}

// Calls `execute` with the words up to the null one, and leaves `rest` just after that.
template <typename Execute>
int with_words(const char* first, va_list* rest, Execute execute) {
  std::size_t count = 1;
  va_list counting;
  va_copy(counting, *rest);
  for (const char* word = first; word != nullptr; word = va_arg(counting, const char*)) ++count;
  va_end(counting);
  auto* const words = static_cast<char**>(alloca(count * sizeof(char*)));
  words[0] = const_cast<char*>(first);
  for (std::size_t index = 1; index < count; ++index) words[index] = va_arg(*rest, char*);
  return execute(words);
}

}  // namespace
}  // namespace heapsoak::probe

using heapsoak::probe::real_exec;
using heapsoak::probe::with_probe;
using heapsoak::probe::with_words;
using heapsoak::probe::Words;

#pragma GCC visibility push(default)
extern "C" {

int execve(const char* path, Words words, Words environment) noexcept {
  return with_probe(environment, [&](Words lines) { return real_exec().execve(path, words, lines); });
}
int execvpe(const char* file, Words words, Words environment) noexcept {
  return with_probe(environment, [&](Words lines) { return real_exec().execvpe(file, words, lines); });
}
int fexecve(int file, Words words, Words environment) noexcept {
  return with_probe(environment, [&](Words lines) { return real_exec().fexecve(file, words, lines); });
}
int execv(const char* path, Words words) noexcept { return execve(path, words, environ); }
int execvp(const char* file, Words words) noexcept { return execvpe(file, words, environ); }

int execl(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = with_words(first, &rest, [&](Words words) { return execve(path, words, environ); });
  va_end(rest);
  return result;
}
int execlp(const char* file, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = with_words(first, &rest, [&](Words words) { return execvpe(file, words, environ); });
  va_end(rest);
  return result;
}
int execle(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result =
      with_words(first, &rest, [&](Words words) { return execve(path, words, va_arg(rest, Words)); });
  va_end(rest);
  return result;
}

int posix_spawn(pid_t* pid, const char* path, const posix_spawn_file_actions_t* actions,
                const posix_spawnattr_t* attributes, Words words, Words environment) {
  return with_probe(environment, [&](Words lines) {
    return real_exec().posix_spawn(pid, path, actions, attributes, words, lines);
  });
}
int posix_spawnp(pid_t* pid, const char* file, const posix_spawn_file_actions_t* actions,
                 const posix_spawnattr_t* attributes, Words words, Words environment) {
  return with_probe(environment, [&](Words lines) {
    return real_exec().posix_spawnp(pid, file, actions, attributes, words, lines);
  });
}

}  // extern "C"
#pragma GCC visibility pop
