#include "worker/hosted_module.hpp"

#include <sys/auxv.h>

#include <cstring>

#include "allocators/library.hpp"
#include "worker/channel.hpp"

namespace heapsoak::worker {
namespace {

AddressRange loader_code() {
  return Library::containing(reinterpret_cast<const void*>(::getauxval(AT_BASE))).value_or(Library{}).extent;
}

// Does `work`, during which the requests that `code` makes are the harness's own.
template <typename Work>
bool uncounted(const Counter* counter, AddressRange code, const Work& work) {
  if (counter != nullptr) counter->ignore_callers_in(code);
  const bool done = work();
  if (counter != nullptr) counter->ignore_callers_in({});
  return done;
}

}  // namespace

HostedModule::HostedModule(const char* source, const HostSettings& settings, Team& team,
                           std::uint32_t threads)
    : source_(source),
      settings_(settings),
      team_(team),
      registry_(1, threads),
      slot_(*registry_.add("workload")),
      instances_{map_table<Instance>(threads), map_table<Instance>(threads)} {}

Module* HostedModule::copy_source() {
  const Module* current = slot_.module();
  PrivateCopy copy;
  if (!copy.make(source_, current != nullptr ? &current->copy() : nullptr, problem_)) return nullptr;
  const std::size_t spare = modules_[0] ? 1 : 0;
  return &modules_[spare].emplace(std::move(copy), instances_[spare]);
}

bool HostedModule::start(Module& module) {
  bool started = true;
  team_.run_in_order(
      [&](std::uint32_t thread) { started = started && module.start(thread, settings_, problem_); });
  return started;
}

// False if the loader has kept it.
bool HostedModule::dispose(Module& module) {
  team_.run_in_order([&](std::uint32_t thread) { module.finish(thread); });
  const bool gone = module.unload();
  if (!gone) ++kept_copies_;
  modules_[modules_[0] && &*modules_[0] == &module ? 0 : 1].reset();
  return gone;
}

// The loader's own tables are the harness's, but what the module's constructors allocate is live.
void HostedModule::load(const Counter* counter) {
  Module* module = copy_source();
  const bool loaded =
      module != nullptr && uncounted(counter, loader_code(), [&] { return module->open(problem_); }) &&
      uncounted(counter, {0, UINTPTR_MAX}, [&] { return module->bind(problem_); }) && start(*module);
  if (!loaded) refuse("%s", problem());
  registry_.swap(slot_, module);
}

// The loader is counted here: it frees for the old module what it allocates for the new.
protocol::Reloaded HostedModule::reload() {
  if (kept_copies_ >= most_kept_copies) {
    problem_.set("the process already holds %d old copies that cannot be unloaded", kept_copies_);
    return {};
  }
  Module* fresh = copy_source();
  if (fresh == nullptr) return {};
  const bool new_build = !fresh->copy().has_source_of(module().copy());
  if (!fresh->open(problem_) || !fresh->bind(problem_) || !start(*fresh)) {
    dispose(*fresh);
    return {.new_build = new_build};
  }
  Module& old = *registry_.swap(slot_, fresh);
  registry_.drain(old);
  return {.done = true, .new_build = new_build, .old_was_kept = !dispose(old)};
}

void HostedModule::finish() {
  team_.run_in_order([&](std::uint32_t thread) { slot_.module()->finish(thread); });
}

std::span<const heapsoak_param> split_params(std::span<char*> words) {
  const std::span<heapsoak_param> params = map_table<heapsoak_param>(words.size());
  for (std::size_t i = 0; i < words.size(); ++i) {
    char* equals = std::strchr(words[i], '=');
    if (equals == nullptr) refuse("the parameter '%s' has no value", words[i]);
    *equals = '\0';
    params[i] = {words[i], equals + 1};
  }
  return params;
}

}  // namespace heapsoak::worker
