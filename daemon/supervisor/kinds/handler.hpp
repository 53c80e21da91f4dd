#pragma once

#include <memory>

#include "allocators/known_allocator.hpp"
#include "supervisor/prepare/digest.hpp"
#include "supervisor/process/launch.hpp"

namespace heapsoak {

// Whether a digest follows passwords. One that is stored must not. Release 0.2.0 masked only those that a
// rule names, and 0.1.0 none.
enum class Secrets { masked, named_masked, included };

struct PreflightStart {
  const AllocatorPlan& allocator;
  Role role = Role::timed;
};

// What the supervisor does in its own way for each kind of workload.
class KindHandler {
 public:
  explicit KindHandler(const WorkloadPlan& workload) : workload_(workload) {}
  virtual ~KindHandler() = default;

  virtual Launch launch(const Launcher& launcher, const LaunchOrder& order) const = 0;
  // Those that it sets for its own process.
  virtual Settings variables() const { return {}; }
  // The allocator that its code links, and so has when nothing is preloaded. Null for the C library's.
  virtual const KnownAllocator* linked_allocator() const { return nullptr; }
  // The names of a pattern's pools, in their order.
  virtual std::vector<std::string> pools() const { return {}; }
  virtual double usual_start_seconds() const { return 0.005; }

  // False while there is nothing to watch.
  virtual bool can_start() const { return true; }

  // The processes that are started once, to see that it can run.
  virtual std::vector<PreflightStart> preflight_starts(const Plan&) const { return {{plain_glibc()}}; }
  virtual bool is_tried_at_reload(bool has_changed) const { return has_changed; }

  // Stored runs are resumed and compared by these three, so what they give for a config must never change.
  // What the config asks of it, by name and with no path.
  virtual Settings terms(std::uint64_t seed) const;
  // What else a process is started with.
  virtual void add_definition(Digest& digest, Secrets) const {
    digest.add("").add(workload_.wants_sites);
    for (const std::string& entry : workload_.known_sites) digest.add(entry);
  }
  // The code that cannot be swapped in a running process, but for its builds.
  virtual void add_fixed_code(Digest&) const {}

  virtual fs::path module_file() const { return {}; }
  // The code of which a run keeps a copy, if it has any.
  virtual fs::path main_file() const { return module_file(); }
  // The same workload, with such a copy for its code.
  virtual WorkloadKind revived_from(const fs::path&) const { return workload_.kind; }

 protected:
  const WorkloadPlan& workload_;
};

template <typename Kind>
class HandlerOf : public KindHandler {
 public:
  using KindHandler::KindHandler;

 protected:
  const Kind& kind_ = *workload_.as_kind<Kind>();
};

std::unique_ptr<KindHandler> make_handler(const WorkloadPlan& workload, const ModulePlan&);
std::unique_ptr<KindHandler> make_handler(const WorkloadPlan& workload, const PatternPlan&);
std::unique_ptr<KindHandler> make_handler(const WorkloadPlan& workload, const TracePlan&);
std::unique_ptr<KindHandler> make_handler(const WorkloadPlan& workload, const WasmPlan&);
std::unique_ptr<KindHandler> make_handler(const WorkloadPlan& workload, const CommandPlan&);
std::unique_ptr<KindHandler> make_handler(const WorkloadPlan& workload, const ProcessPlan&);

// It must not outlive the workload.
inline std::unique_ptr<KindHandler> handler_of(const WorkloadPlan& workload) {
  return std::visit([&](const auto& kind) { return make_handler(workload, kind); }, workload.kind);
}

}  // namespace heapsoak
