#include "supervisor/kinds/command.hpp"

#include "allocators/list.hpp"
#include "base/secrets.hpp"
#include "config/files/container_engine.hpp"
#include "config/files/find_allocator.hpp"
#include "config/shell_words.hpp"
#include "record/encoding.hpp"
#include "supervisor/kinds/handler.hpp"

namespace heapsoak {
namespace {

// The program's path differs from one checkout to the next.
std::vector<std::string> without_folder(std::vector<std::string> words) {
  words.front() = fs::path(words.front()).filename();
  return words;
}

class CommandHandler : public HandlerOf<CommandPlan> {
 public:
  using HandlerOf::HandlerOf;

  // Its watcher keeps the memory limit itself, and must be asked to stop, not killed.
  Launch launch(const Launcher& launcher, const LaunchOrder& order) const override {
    const std::string preload = kind_.is_judged_from_outside() ? ""
                                : order.trial                  ? order.trial->preload
                                                               : "libheapsoak-count.so";
    const WatchOrder watch{
        .command = kind_,
        .probe = preload.empty() ? fs::path() : launcher.private_folder / preload,
        .allocator = order.allocator.library,
        .allocator_env = order.allocator.env,
        .memory_limit = launcher.plan.memory_limit,
        .answer_timeout = launcher.plan.call_timeout,
        .signals = inherited().signals,
        .descriptors = inherited().descriptors,
        .wants_sites = workload_.wants_sites && launcher.plan.checks.trend,
        .known_sites = workload_.known_sites,
        .private_folder = launcher.private_folder,
        .engine = kind_.has_any_image() ? ContainerEngine::find().command({}) : std::vector<std::string>(),
        .is_preflight = order.is_preflight,
        .trial = order.trial,
        .drive = order.drive};
    return {.peer = protocol::Peer::watcher,
            .command = {launcher.private_folder / "heapsoak-watcher",
                        fmt::format("{}/{}", workload_.name, order.allocator.name)},
            .setup = {.clock = launcher.clock.kind, .counted = true, .waits_for_turns = false},
            .payload = encoding::pack(watch),
            .passed_descriptors = watch.descriptors};
  }

  Settings variables() const override {
    Settings all = kind_.env;
    if (kind_.image) all.insert(kind_.image->env.begin(), kind_.image->env.end());
    return all;
  }

  const KnownAllocator* linked_allocator() const override {
    return workload_.builds ? find_known_allocator(workload_.builds->timed.front().base)
                            : allocator_linked_by(kind_.program);
  }

  // Without a readiness check there is nothing to wait for, and running the program could do its whole job.
  std::vector<PreflightStart> preflight_starts(const Plan& plan) const override {
    if (kind_.ready.kind == ReadyKind::none || !plan.tries_commands) return {};
    return {{plan.allocators_of(workload_).front()}};
  }

  // A second copy of a server could find its port taken.
  bool is_tried_at_reload(bool) const override { return false; }

  Settings terms(std::uint64_t) const override {
    const auto term_of = [](const std::vector<std::string>& words) {
      return fmt::format("[{}]", join_shell_words(words));
    };
    Settings terms{{"command", term_of({kind_.words.begin() + 1, kind_.words.end()})}, {"load", term_of({})}};
    for (const NamedLoad& load : kind_.loads)
      terms[load.name.empty() ? "load" : "load." + load.name] = term_of(load.words);
    if (!kind_.setup.empty()) terms["setup"] = term_of(without_folder(kind_.setup));
    for (const CommandPlan& service : kind_.services) {
      terms["service." + service.name] = term_of(service.words);
      for (const auto& [name, value] : service.env)
        terms[fmt::format("env.{}/{}", service.name, name)] = value;
    }
    for (const auto& [name, value] : kind_.env) terms["env." + name] = value;
    return terms;
  }

  void add_definition(Digest& digest, Secrets secrets) const override {
    KindHandler::add_definition(digest, secrets);
    const Readiness& ready = kind_.ready;
    digest.add(kind_.words.front())
        .add(join_shell_words(secrets == Secrets::masked ? mask_words(ready.words, ready.first_word()).words
                              : secrets == Secrets::named_masked ? mask_secrets(ready.words)
                                                                 : ready.words));
    digest.add(name_of(ready.kind)).add(ready.timeout.count());
    if (secrets == Secrets::included && kind_.stop != StopRule{})
      digest.add(kind_.stop.signal).add(kind_.stop.timeout.count());
    if (kind_.has_own_folder) digest.add(kind_.directory.native());
    for (const CommandPlan& service : kind_.services) {
      digest.add(service.directory.native()).add(service.image.value_or(Image{}).id);
      if (secrets == Secrets::included) digest.add(flag_for(service.ready)).add(service.stop.signal);
    }
  }

  void add_fixed_code(Digest& digest) const override {
    digest.add_program(main_file());
    if (kind_.image) digest.add(kind_.image->id);
    for (const CopiedFile& copy : kind_.copies) digest.add(copy.name).add_file(copy.source);
  }

  // One in {dir} is another for each start.
  fs::path main_file() const override {
    return placeholders_in(kind_.program.native()).empty() ? kind_.program : fs::path();
  }
};

}  // namespace

std::unique_ptr<KindHandler> make_handler(const WorkloadPlan& workload, const CommandPlan&) {
  return std::make_unique<CommandHandler>(workload);
}

const ProcessEnd* failed_start_in(const RunRecord& run) {
  if (run.plan->tries_commands) return nullptr;
  const ProcessRecord& first = run.processes.front();
  const bool has_check = run.plan->workloads.front().as_kind<CommandPlan>()->ready.kind != ReadyKind::none;
  const std::optional<ProcessEnd>& end = first.state.end;
  if (!end || end->kind != EndKind::refused) return nullptr;
  return end->has_sanitizer || (has_check && first.samples.all().empty()) ? &*end : nullptr;
}

}  // namespace heapsoak
