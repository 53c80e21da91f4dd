// Samples a PHP process's blocks by the line of script that was running, and has it walk its heap now and
// then.
#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <utility>

#include "probe/hooks/detours.hpp"
#include "probe/moments/moment.hpp"
#include "probe/moments/php_state.hpp"
#include "probe/profile_request.hpp"
#include "probe/profiling/site_table.hpp"

namespace heapsoak::probe {
namespace {

struct Next {
  void* (*malloc)(std::size_t);
  void* (*calloc)(std::size_t, std::size_t);
  void* (*realloc)(void*, std::size_t);
  void (*free)(void*);
};

constinit Next next{};
constinit PhpState php;
const char* (*running_file)();
std::uint32_t (*running_line)();
int (*evaluate)(const char* code, void* result, const char* name);
constinit std::array<char, PATH_MAX + 64> walk_code{};
bool is_php = false;
bool is_walking = false;
Duration born{};
Duration next_walk{};

template <typename Function>
bool find_in(void* where, Function& function, const char* name) {
  function = reinterpret_cast<Function>(::dlsym(where, name));
  return function != nullptr;
}

const Next& real() {
  if (next.free != nullptr) return next;
  find_in(RTLD_NEXT, next.malloc, "malloc");
  find_in(RTLD_NEXT, next.calloc, "calloc");
  find_in(RTLD_NEXT, next.realloc, "realloc");
  find_in(RTLD_NEXT, next.free, "free");
  return next;
}

std::uintptr_t own_function(const char* symbol, std::uintptr_t) {
  const std::string_view name = symbol;
  return name == "malloc"    ? reinterpret_cast<std::uintptr_t>(&::malloc)
         : name == "calloc"  ? reinterpret_cast<std::uintptr_t>(&::calloc)
         : name == "realloc" ? reinterpret_cast<std::uintptr_t>(&::realloc)
         : name == "free"    ? reinterpret_cast<std::uintptr_t>(&::free)
                             : 0;
}

[[gnu::constructor]] void find_php() {
  const char* script = std::getenv(profile_request::php_script_variable);
  if (script == nullptr) return;
  is_php = php.bind() && find_in(RTLD_DEFAULT, running_file, "zend_get_executed_filename") &&
           find_in(RTLD_DEFAULT, running_line, "zend_get_executed_lineno") &&
           find_in(RTLD_DEFAULT, evaluate, "zend_eval_string") && site_table::open();
  while (::dlerror() != nullptr) continue;
  // PHP binds its extensions straight to the libraries that they need.
  if (is_php) add_detours(reinterpret_cast<const void*>(real().malloc), &next, own_function);
  std::snprintf(walk_code.data(), walk_code.size(), "include <<<'PATH'\n%s\nPATH;", script);
  born = monotonic_now();
  next_walk = born + 9 * site_table::interval();
}

// A file of a package goes by the package's name.
void write_running_line(site_table::Frames& frames) {
  const char* file = running_file();
  const char* name = std::strrchr(file, '/') != nullptr ? std::strrchr(file, '/') + 1 : file;
  const char* package = std::strstr(file, "/vendor/");
  package = package != nullptr ? package + std::strlen("/vendor/") : "";
  const auto length = static_cast<int>(std::strcspn(package, "/"));
  std::snprintf(frames.data(), frames.size(), "%.*s%s%.200s:%u", std::min(length, 100), package,
                length > 0 ? "/" : "", name, running_line());
}

void* note(void* block, std::size_t size) {
  site_table::last_block = block;
  if (is_php && php.runs_script() && !is_walking) site_table::note(block, size, write_running_line);
  return block;
}

void forget(void* block) {
  if (is_php) site_table::forget(block);
}

}  // namespace

void at_moment(Moment) {
  if (!is_php || !php.runs_script() || monotonic_now() < next_walk || std::exchange(is_walking, true)) return;
  const int callers_errno = errno;
  evaluate(walk_code.data(), nullptr, "heapsoak");
  next_walk = monotonic_now() + (monotonic_now() - born) / 2;
  is_walking = false;
  errno = callers_errno;
}

}  // namespace heapsoak::probe

#pragma GCC visibility push(default)
extern "C" {

void* malloc(size_t size) noexcept {
  return heapsoak::probe::note(heapsoak::probe::real().malloc(size), size);
}

void* calloc(size_t count, size_t size) noexcept {
  return heapsoak::probe::note(heapsoak::probe::real().calloc(count, size), count * size);
}

void* realloc(void* block, size_t size) noexcept {
  heapsoak::probe::forget(block);
  return heapsoak::probe::note(heapsoak::probe::real().realloc(block, size), size);
}

void free(void* block) noexcept {
  heapsoak::probe::forget(block);
  heapsoak::probe::real().free(block);
}

}  // extern "C"
#pragma GCC visibility pop
