#include "export/tune/paste.hpp"

#include <fmt/format.h>

#include "allocators/list.hpp"
#include "base/text.hpp"
#include "config/shell_words.hpp"
#include "export/json_values.hpp"
#include "export/kinds/run_again.hpp"

namespace heapsoak::tune {
namespace {

// JSON's strings are YAML's too, and systemd and Docker read the same escapes.
std::string in_quotes(const std::string& text) { return json_values::Json(printable(text)).dump(); }

std::string with_escapes(const std::string& text, char special, std::string_view escaped) {
  return join(split(text, special), escaped);
}

template <typename Write>
std::string joined(const Settings& variables, std::string_view separator, Write write) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : variables) parts.push_back(write(name, value));
  return join(parts, separator);
}

// A known library goes by its name alone in an image, whose folders may differ from this machine's.
Settings variables_of(const Tuning& tuning, const Candidate& candidate, bool is_for_image) {
  const AllocatorPlan& allocator = candidate.allocator;
  Settings variables = allocator.env;
  if (allocator.base == (tuning.linked_allocator.empty() ? "glibc" : tuning.linked_allocator))
    return variables;
  // The C library wins over an allocator that the program links only if it is preloaded.
  variables["LD_PRELOAD"] = allocator.library.empty()                 ? fs::path("libc.so.6")
                            : is_for_image && !allocator.base.empty() ? allocator.library.filename()
                                                                      : allocator.library;
  return variables;
}

std::string for_dockerfile(const Candidate& candidate, const Settings& variables) {
  const KnownAllocator* known = find_known_allocator(candidate.allocator.base);
  const std::string install =
      known != nullptr && variables.contains("LD_PRELOAD") && !candidate.allocator.library.empty()
          ? fmt::format("RUN apt-get update && apt-get install -y {}\n", known->debian_package)
          : "";
  return install + "ENV " + joined(variables, " ", [](const std::string& name, const std::string& value) {
           return name + "=" + with_escapes(in_quotes(value), '$', "\\$");
         });
}

std::string for_config(const AllocatorPlan& allocator) {
  const std::string source =
      allocator.base.empty() ? "library: " + in_quotes(allocator.library) : "base: " + allocator.base;
  const std::string env = joined(allocator.env, ", ", [](const std::string& name, const std::string& value) {
    return in_quotes(name) + ": " + in_quotes(value);
  });
  return fmt::format("allocators: [{{name: tuned, {}{}}}]", source,
                     env.empty() ? "" : ", env: {" + env + "}");
}

}  // namespace

std::vector<PasteLine> lines_to_paste(const Tuning& tuning, std::size_t candidate,
                                      const WorkloadPlan& workload, const WorkloadPlan* as_typed) {
  const Candidate& own = tuning.candidates.at(candidate);
  std::vector<PasteLine> lines;
  if (const KnownAllocator* kind = find_known_allocator(own.kind); own.purge_every_seconds && kind != nullptr)
    lines.push_back({"code", fmt::format("call {} every {} s, from a thread of its own", kind->purge_call,
                                         *own.purge_every_seconds)});
  const Settings here = variables_of(tuning, own, false);
  const Settings in_image = variables_of(tuning, own, true);
  if (here.empty()) return lines;
  const std::string assignments = joined(here, " ", [](const std::string& name, const std::string& value) {
    return name + "=" + join_shell_words({value});
  });
  const std::string command = command_line_of(workload, as_typed);
  lines.push_back({"shell", command.empty() ? "export " + assignments : assignments + " " + command});
  lines.push_back(
      {"systemd", "Environment=" + joined(here, " ", [](const std::string& name, const std::string& value) {
                    return with_escapes(in_quotes(name + "=" + value), '%', "%%");
                  })});
  lines.push_back({"Dockerfile", for_dockerfile(own, in_image)});
  lines.push_back(
      {"Kubernetes", "env: [" + joined(in_image, ", ", [](const std::string& name, const std::string& value) {
                       return fmt::format("{{name: {}, value: {}}}", in_quotes(name),
                                          with_escapes(in_quotes(value), '$', "$$"));
                     }) + "]"});
  lines.push_back({"heapsoak", for_config(own.allocator)});
  return lines;
}

}  // namespace heapsoak::tune
