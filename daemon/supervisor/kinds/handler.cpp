#include "supervisor/kinds/handler.hpp"

#include "base/error.hpp"

namespace heapsoak {

Settings KindHandler::terms(std::uint64_t seed) const {
  Settings terms{{"seed", fmt::format("{}", seed)},
                 {"kind", keys_of(workload_.kind).name},
                 {"threads", fmt::format("{}", workload_.threads)},
                 {"arena", fmt::format("{}", workload_.arena_bytes)},
                 {"schedule", std::string(name_of(workload_.schedule))}};
  if (workload_.rate) terms["rate"] = fmt::format("{}", *workload_.rate);
  if (workload_.reload_calls) terms["reload_every"] = fmt::format("{}", *workload_.reload_calls);
  if (workload_.reload_interval)
    terms["reload_every"] = fmt::format("{}s", to_seconds(*workload_.reload_interval));
  for (const auto& [name, value] : workload_.params) terms["params." + name] = value;
  Digest inputs;
  try {
    for (const fs::path& file : workload_.input_files) inputs.add_file(file);
  } catch (const Error& error) {
    fail("{}: inputs: {}", workload_.inputs_where, error.what());
  }
  if (!workload_.input_files.empty()) terms["inputs"] = fmt::format("{:x}", inputs.value());
  return terms;
}

}  // namespace heapsoak
