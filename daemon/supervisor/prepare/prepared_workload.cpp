#include "supervisor/prepare/prepared_workload.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.hpp"
#include "config/masking.hpp"
#include "supervisor/prepare/inputs.hpp"
#include "supervisor/prepare/module_image.hpp"

namespace heapsoak {
namespace {

void add_settings(Digest& digest, const Settings& settings) {
  digest.add(settings.size());
  for (const auto& [name, value] : settings) digest.add(name).add(value);
}

std::uint64_t definition_from(const Settings& terms, const WorkloadPlan& workload, Secrets secrets) {
  Digest digest;
  add_settings(digest, terms);
  handler_of(workload)->add_definition(digest, secrets);
  return digest.value();
}

}  // namespace

bool PreparedWorkload::is_defined_as(const WorkloadPlan& workload, std::uint64_t seed) const {
  try {
    return definition_ == definition_from(handler_of(workload)->terms(seed), workload, Secrets::included);
  } catch (const Error&) {
    // Its inputs cannot be read any more.
    return false;
  }
}

PreparedWorkload::PreparedWorkload(WorkloadPlan workload, std::uint64_t seed)
    : workload_(std::move(workload)), seed_(seed) {
  const auto handler = handler_of(workload_);
  const Settings terms = handler->terms(seed);
  terms_ = masked_terms(terms, workload_.name, program_word_of(workload_));
  definition_ = definition_from(terms, workload_, Secrets::included);
  if (workload_.traits.is_reloadable) hold_module(handler->module_file());
  const auto setting_with = [&](std::uint64_t definition) {
    Digest digest;
    handler->add_fixed_code(digest.add(definition).add(workload_.traits.uncountable_because));
    if (!module_) digest.add_file(handler->module_file());
    return digest.value();
  };
  setting_ = setting_with(definition_);
  const auto masked_setting = [&](const Settings& masked, Secrets secrets) {
    const std::uint64_t definition = definition_from(masked, workload_, secrets);
    return definition == definition_ ? setting_ : setting_with(definition);
  };
  masked_setting_ = masked_setting(terms_, Secrets::masked);
  named_masked_setting_ = masked_setting(
      terms_without_named_secrets(terms, workload_.name, program_word_of(workload_)), Secrets::named_masked);
}

void PreparedWorkload::hold_module(const fs::path& file) {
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
    fail("{}: {}: {}", workload_.source_where, file.string(), error.what());
  }
  build_ = build;
  held_module_ = fmt::format("/proc/{}/fd/{}", ::getpid(), module_.get());
}

void PreparedWorkload::pack() { inputs_ = pack_inputs(workload_, seed_); }

Fingerprint PreparedWorkload::fingerprint_on(const AllocatorPlan& allocator, const PlanFacts& facts,
                                             Secrets secrets) const {
  const bool masks = secrets != Secrets::included;
  Digest digest;
  digest.add(secrets == Secrets::masked ? masked_setting_
             : masks                    ? named_masked_setting_
                                        : setting_)
      .add(allocator.base)
      .add(facts.of(workload_, allocator).library_digest);
  add_settings(digest, masks ? masked_settings(allocator.env) : allocator.env);
  return {digest.value(), build_};
}

void PreparedWorkload::take_build_of(const PreparedWorkload& other) {
  ::dup3(other.module_.get(), module_.get(), O_CLOEXEC);
  build_ = other.build_;
}

Fingerprint fingerprint_in(const RunRecord& run, const PreparedWorkloads& prepared,
                           const ProcessRecord& process, Secrets secrets) {
  const auto workload = std::ranges::find(run.plan->workloads, process.workload, &WorkloadPlan::name);
  return prepared.at(process.workload)
      ->fingerprint_on(allocator_of(process, *workload, *run.plan), run.facts, secrets);
}

void digest_allocators(const Plan& plan, PlanFacts& facts) {
  for (const AllocatorPlan& each : plan.allocators)
    facts.allocators[each.name].library_digest = Digest().add_file(each.library).value();
  for (const WorkloadPlan& workload : plan.workloads) {
    if (!workload.builds) continue;
    for (const AllocatorPlan& each : workload.builds->timed)
      facts.workloads[workload.name].builds[each.library].library_digest =
          Digest().add_file(each.library).value();
  }
}

PreparedWorkloads prepare_workloads(const Plan& plan, PlanFacts& facts) {
  digest_allocators(plan, facts);
  PreparedWorkloads all;
  for (const WorkloadPlan& workload : plan.workloads) {
    const auto prepared = all[workload.name] = std::make_shared<PreparedWorkload>(workload, plan.seed);
    prepared->pack();
    facts.workloads[workload.name].terms = prepared->terms();
  }
  return all;
}

}  // namespace heapsoak
