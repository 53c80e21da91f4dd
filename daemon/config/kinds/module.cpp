#include "config/kinds/module.hpp"

#include "config/files/module_symbols.hpp"
#include "config/kinds/builtins.hpp"
#include "config/read_allocator.hpp"

namespace heapsoak {

KindKeys ModulePlan::keys() {
  return {"module", {"builtin", "module"}, {"reload_every"}, "only a module or a built-in can be reloaded"};
}

ModulePlan ModulePlan::read(const Value&, const Value& source, WorkloadPlan&) {
  if (source.key() == "module") return {.file = source.path()};
  return {.builtin = std::string(builtins.at(source.choice(names_of(builtins))).name)};
}

void ModulePlan::resolve(WorkloadPlan&, const fs::path& private_folder) {
  if (!builtin.empty()) file = builtin_module(private_folder, builtin);
}

void ModulePlan::inspect(const WorkloadPlan& workload) {
  require_file(file, workload.source_where);
  try {
    uncountable_because = why_uncountable(file);
  } catch (const Error& error) {
    fail("{}: {}", workload.source_where, error.what());
  }
}

WorkloadTraits ModulePlan::traits() const {
  return {.is_reloadable = true, .takes_inputs = true, .uncountable_because = uncountable_because};
}

}  // namespace heapsoak
