#include "supervisor/prepare/prepared_workload.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/secrets.hpp"
#include "config/masking.hpp"
#include "config/shell_words.hpp"
#include "supervisor/prepare/digest.hpp"
#include "supervisor/prepare/module_image.hpp"
#include "supervisor/process/launch.hpp"

namespace heapsoak {
namespace {

void add_settings(Digest& digest, const Settings& settings) {
  digest.add(settings.size());
  for (const auto& [name, value] : settings) digest.add(name).add(value);
}

void add_command(Settings& terms, const CommandPlan& command) {
  terms["command"] = fmt::format("[{}]", join_shell_words({command.words.begin() + 1, command.words.end()}));
  terms["load"] = fmt::format("[{}]", join_shell_words(command.load));
  for (const auto& [name, value] : command.env) terms["env." + name] = value;
}

Settings terms_of(const WorkloadPlan& workload, std::uint64_t seed) {
  Settings terms;
  if (workload.command) {
    add_command(terms, *workload.command);
    return terms;
  }
  terms = {{"seed", fmt::format("{}", seed)},
           {"kind", workload.wasm      ? "wasm"
                    : workload.pattern ? "pattern"
                    : workload.trace   ? "trace"
                                       : "module"},
           {"threads", fmt::format("{}", workload.threads)},
           {"arena", fmt::format("{}", workload.arena_bytes)},
           {"schedule", std::string(name_of(workload.schedule))}};
  if (workload.rate) terms["rate"] = fmt::format("{}", *workload.rate);
  if (workload.reload_calls) terms["reload_every"] = fmt::format("{}", *workload.reload_calls);
  if (workload.reload_interval)
    terms["reload_every"] = fmt::format("{}s", to_seconds(*workload.reload_interval));
  if (workload.pattern)
    terms["pattern"] = fmt::format("{:x}", Digest().add(pattern::pack(workload.pattern->program)).value());
  if (workload.trace) {
    terms["trace"] = fmt::format("{:x}", workload.trace->summary.digest);
    // A pace cuts the trace into other calls.
    if (workload.trace->speed) terms["pace"] = fmt::format("{}x", *workload.trace->speed);
  }
  for (const auto& [name, value] : workload.params) terms["params." + name] = value;
  Digest inputs;
  for (const fs::path& file : workload.input_files) inputs.add_file(file);
  if (!workload.input_files.empty()) terms["inputs"] = fmt::format("{:x}", inputs.value());
  return terms;
}

// Its terms, and what else a process is started with.
std::uint64_t definition_from(const Settings& terms, const WorkloadPlan& workload, Secrets secrets) {
  Digest digest;
  add_settings(digest, terms);
  digest.add(workload.builtin.empty() ? workload.module.native() : workload.builtin)
      .add(workload.wants_sites ? 1 : 0);
  if (workload.wasm) digest.add(workload.wasm->driver.native());
  if (const std::optional<CommandPlan>& command = workload.command) {
    digest.add(command->words.front())
        .add(join_shell_words(secrets == Secrets::masked ? mask_secrets(command->ready.words)
                                                         : command->ready.words));
    digest.add(name_of(command->ready.kind)).add(command->ready.timeout.count());
    if (secrets == Secrets::included && command->stop != StopRule{})
      digest.add(command->stop.signal).add(command->stop.timeout.count());
  }
  return digest.value();
}

// The code that cannot be swapped in a running process. A Wasm build is its cell's allocator.
void add_fixed_code(Digest& digest, const WorkloadPlan& workload) {
  if (workload.command) digest.add_file(workload.command->program);
  if (workload.wasm) digest.add_file(workload.wasm->driver);
  if (workload.wasm && workload.wasm->twin) digest.add_file(workload.wasm->twin->library);
  if (workload.held_module.empty()) digest.add_file(workload.module);
}

}  // namespace

std::uint64_t definition_of(const WorkloadPlan& workload, std::uint64_t seed) {
  return definition_from(terms_of(workload, seed), workload, Secrets::included);
}

PreparedWorkload::PreparedWorkload(WorkloadPlan workload, std::uint64_t seed)
    : workload_(std::move(workload)), seed_(seed) {
  const Settings terms = terms_of(workload_, seed);
  workload_.terms = masked_terms(terms, workload_.name, workload_.program_word());
  definition_ = definition_from(terms, workload_, Secrets::included);
  if (!workload_.module.empty()) hold_module();
  const auto setting_with = [&](std::uint64_t definition) {
    Digest digest;
    add_fixed_code(digest.add(definition).add(workload_.uncountable_because), workload_);
    return digest.value();
  };
  setting_ = setting_with(definition_);
  const std::uint64_t masked_definition = definition_from(workload_.terms, workload_, Secrets::masked);
  masked_setting_ = masked_definition == definition_ ? setting_ : setting_with(masked_definition);
}

void PreparedWorkload::hold_module() {
  const fs::path& file = workload_.module;
  std::string image = read_file(file, 4 * gib);
  const std::uint64_t build = Digest().add(image).value();
  try {
    if (!detach_from_folder(image, file.parent_path())) {
      if (workload_.reloads_itself()) fail("it needs $ORIGIN to stay as it is, and so cannot be reloaded");
      return;
    }
    module_ = Descriptor(::memfd_create("heapsoak-module", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    // Sealed, it can be shared by every worker.
    if (!write_all(module_.get(), image) ||
        ::fcntl(module_.get(), F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW) != 0)
      fail_errno("it cannot be held in memory");
  } catch (const Error& error) {
    fail("{}: {}: {}", workload_.module_where, file.string(), error.what());
  }
  build_ = build;
  workload_.held_module = fmt::format("/proc/{}/fd/{}", ::getpid(), module_.get());
}

void PreparedWorkload::pack() { inputs_ = pack_inputs(workload_, seed_); }

Fingerprint PreparedWorkload::fingerprint_on(const AllocatorPlan& allocator, Secrets secrets) const {
  const bool masks = secrets == Secrets::masked;
  Digest digest;
  digest.add(masks ? masked_setting_ : setting_).add(allocator.base).add(allocator.library_digest);
  add_settings(digest, masks ? masked_env(allocator) : allocator.env);
  return {digest.value(), build_};
}

void PreparedWorkload::take_build_of(const PreparedWorkload& other) {
  ::dup3(other.module_.get(), module_.get(), O_CLOEXEC);
  build_ = other.build_;
}

Fingerprint fingerprint_in(const Plan& plan, const PreparedWorkloads& prepared, const ProcessRecord& process,
                           Secrets secrets) {
  const auto workload = std::ranges::find(plan.workloads, process.workload, &WorkloadPlan::name);
  return prepared.at(process.workload)->fingerprint_on(allocator_of(process, *workload, plan), secrets);
}

void digest_allocators(Plan& plan) {
  const auto digest_all = [](std::vector<AllocatorPlan>& allocators) {
    for (AllocatorPlan& each : allocators) each.library_digest = Digest().add_file(each.library).value();
  };
  digest_all(plan.allocators);
  for (WorkloadPlan& workload : plan.workloads) {
    if (workload.wasm) digest_all(workload.wasm->builds);
  }
}

PreparedWorkloads prepare_workloads(Plan& plan) {
  digest_allocators(plan);
  PreparedWorkloads prepared;
  for (WorkloadPlan& workload : plan.workloads) {
    const auto one = prepared[workload.name] = std::make_shared<PreparedWorkload>(workload, plan.seed);
    one->pack();
    workload.held_module = one->workload().held_module;
    workload.terms = one->workload().terms;
  }
  return prepared;
}

}  // namespace heapsoak
