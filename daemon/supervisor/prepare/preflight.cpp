#include "supervisor/prepare/preflight.hpp"

#include "allocators/list.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "config/allocator_settings.hpp"
#include "config/masking.hpp"

namespace heapsoak {
namespace {

constexpr std::size_t longest_output = 64 * kib;

// A wrong setting would leave the plain allocator under another name. A user's library may be any of the
// known ones.
void refuse_complaints(const AllocatorPlan& allocator, const std::string& output) {
  for (const KnownAllocator* known : known_allocators) {
    for (const std::string_view complaint : known->complaints) {
      if (!complaint.empty() && output.find(complaint) != std::string::npos)
        fail("{}: allocator '{}' rejects its settings: {}", allocator.where, allocator.name, output);
    }
  }
}

PreflightCheck check_of_settings(const Launcher& launcher, const AllocatorPlan& allocator,
                                 const Settings& variables, const std::string& where,
                                 std::vector<std::string>& warnings) {
  AllocatorPlan given = allocator;
  given.env.insert(variables.begin(), variables.end());
  return listing_of(launcher, given, [=, &warnings](const SettingsListing& listing) {
    if (listing.kind == nullptr) return;
    for (const std::string& fault : faults_in(variables, *listing.kind, listing.text)) {
      const std::string warning = fmt::format("{}: {}", where, fault);
      if (std::ranges::find(warnings, warning) == warnings.end()) warnings.push_back(warning);
    }
  });
}

}  // namespace

std::string describe(const ProcessEnd& end) {
  const std::string output = end.last_output.empty() ? "" : ". It printed:\n" + end.last_output;
  return fmt::format("the process {}{}", end.cause, output);
}

PreflightRun::PreflightRun(EventLoop& loop, std::vector<PreflightCheck> checks, Callback done)
    : loop_(loop), checks_(std::move(checks)), done_(std::move(done)) {
  begin_next();
}

void PreflightRun::begin_next() {
  process_.reset();
  if (next_ == checks_.size()) return loop_.post(done_);
  state_ = {};
  output_.clear();
  checks_[next_].launch.setup.lists_libraries = true;
  const Callback conclude = [this] {
    PreflightOutcome outcome{.allocator_version = process_->allocator_version(),
                             .output = process_->last_output(),
                             .whole_output = output_};
    if (state_.end && state_.end->is_failure()) outcome.failure = state_.end;
    if (state_.program && !state_.program->stop_fault.empty())
      log::warn(fmt::format("In the preflight check of {}: {}", checks_[next_].launch.command.at(1),
                            state_.program->stop_fault));
    for (const fs::path& library : process_->libraries()) {
      if (!library.native().starts_with("/proc/")) outcome.libraries.push_back(fs::absolute(library));
    }
    checks_[next_++].take(outcome);
    begin_next();
  };
  // A module that is set up is also torn down, so that it can release what it took.
  process_.emplace(loop_, checks_[next_].launch, state_, Duration{},
                   WorkerEvents{.output =
                                    [this](std::string_view bytes) {
                                      if (output_.size() < longest_output) output_ += bytes;
                                    }},
                   [this, conclude] { process_->finish(conclude); });
}

PreflightCheck listing_of(const Launcher& launcher, const AllocatorPlan& allocator,
                          std::function<void(const SettingsListing&)> take) {
  Launch launch = launcher.proof_of(allocator);
  launch.setup.lists_settings = true;
  for (const KnownAllocator* known : known_allocators) {
    if (!known->syntax.listing_switch.empty()) launch.env[std::string(known->syntax.listing_switch)] = "1";
  }
  return {launch, [take = std::move(take)](const PreflightOutcome& outcome) {
            SettingsListing listing{.text = outcome.whole_output};
            for (const KnownAllocator* known : known_allocators) {
              if (listing.text.find(fmt::format("{}{}\n", protocol::kind_heading, known->name)) !=
                  std::string::npos)
                listing.kind = known;
            }
            take(listing);
          }};
}

std::vector<PreflightCheck> preflights_of(const Launcher& launcher, const AllocatorPlan& allocator,
                                          AllocatorFacts& facts, std::vector<std::string>& warnings) {
  const auto take = [&](const PreflightOutcome& outcome) {
    if (outcome.failure)
      fail("{}: allocator '{}': {}", allocator.where, allocator.name, describe(*outcome.failure));
    refuse_complaints(allocator, outcome.output);
    facts.version = outcome.allocator_version;
    facts.libraries = outcome.libraries;
    if (!outcome.output.empty())
      warnings.push_back(fmt::format("Allocator '{}' printed: {}", allocator.name, outcome.output));
  };
  std::vector<PreflightCheck> checks{{launcher.proof_of(allocator), take}};
  if (!allocator.env.empty())
    checks.push_back(check_of_settings(launcher, allocator, allocator.env, allocator.where, warnings));
  for (const WorkloadPlan& workload : launcher.plan.workloads) {
    Settings own = handler_of(workload)->variables();
    std::erase_if(own, [&](const auto& each) {
      return !is_allocator_setting(each.first) || allocator.env.contains(each.first);
    });
    if (!own.empty()) checks.push_back(check_of_settings(launcher, allocator, own, workload.where, warnings));
  }
  return checks;
}

std::vector<PreflightCheck> preflights_of(const Launcher& launcher, const PreparedWorkload& prepared,
                                          WorkloadFacts& facts, Strictness strictness) {
  const WorkloadPlan& workload = prepared.workload();
  std::vector<PreflightCheck> checks;
  for (const PreflightStart& start : handler_of(workload)->preflight_starts(launcher.plan)) {
    const auto take = [&workload, &facts, start, strictness](const PreflightOutcome& outcome) {
      if (outcome.failure && outcome.failure->kind != EndKind::unable &&
          (outcome.failure->kind == EndKind::refused || outcome.failure->kind == EndKind::deserted ||
           strictness == Strictness::any_failure)) {
        fail("{}: workload '{}': {}", workload.builds ? start.allocator.where : workload.source_where,
             workload.name, describe(*outcome.failure));
      }
      if (workload.traits.is_reloadable) facts.libraries = outcome.libraries;
      if (workload.builds) facts.builds[start.allocator.library].version = outcome.allocator_version;
    };
    LaunchOrder order = prepared.order_for(start.allocator, start.role);
    order.inputs = -1;
    order.is_preflight = true;
    checks.push_back({launcher.launch(order), take});
  }
  return checks;
}

void run_preflight(EventLoop& loop, const Launcher& launcher, const PreparedWorkloads& prepared,
                   Strictness strictness, PlanFacts& facts, std::vector<std::string>& warnings) {
  std::vector<PreflightCheck> checks;
  for (const AllocatorPlan& allocator : launcher.plan.allocators)
    std::ranges::move(preflights_of(launcher, allocator, facts.allocators[allocator.name], warnings),
                      std::back_inserter(checks));
  for (const WorkloadPlan& workload : launcher.plan.workloads)
    std::ranges::move(
        preflights_of(launcher, *prepared.at(workload.name), facts.workloads[workload.name], strictness),
        std::back_inserter(checks));
  const PreflightRun run(loop, std::move(checks), [&] { loop.stop(); });
  loop.run();
}

}  // namespace heapsoak
