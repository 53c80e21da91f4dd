#include "export/tune/paste.hpp"

#include <fmt/format.h>

#include "allocators/list.hpp"
#include "base/text.hpp"
#include "config/shell_words.hpp"
#include "export/json_values.hpp"
#include "export/kinds/run_again.hpp"
#include "probe/preloads.hpp"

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

constexpr std::string_view folder_in_image = "/usr/local/lib";

// A tuning that does not say where the library is gets the package's.
fs::path purge_library_of(const Tuning& tuning) {
  return tuning.purge_library.empty() ? fs::path("/usr/lib/heapsoak") / purge_library
                                      : fs::path(tuning.purge_library);
}

// With the variable that asks for a purge, if the candidate has one.
AllocatorPlan allocator_with_purge(const Candidate& candidate) {
  AllocatorPlan allocator = candidate.allocator;
  if (candidate.purge_every_seconds)
    allocator.env[purge_variable] = fmt::format("{}", *candidate.purge_every_seconds);
  return allocator;
}

bool is_preloaded(const Tuning& tuning, const AllocatorPlan& allocator) {
  return allocator.base != (tuning.linked_allocator.empty() ? "glibc" : tuning.linked_allocator);
}

// A known library goes by its name alone in an image, whose folders may differ from this machine's.
Settings variables_of(const Tuning& tuning, const AllocatorPlan& allocator, bool is_for_image) {
  std::vector<std::string> preloads;
  if (allocator.env.contains(purge_variable))
    preloads.push_back(is_for_image ? fs::path(folder_in_image) / purge_library : purge_library_of(tuning));
  // The C library wins over an allocator that the program links only if it is preloaded.
  if (is_preloaded(tuning, allocator))
    preloads.push_back(allocator.library.empty()                 ? fs::path("libc.so.6")
                       : is_for_image && !allocator.base.empty() ? allocator.library.filename()
                                                                 : allocator.library);
  Settings variables = allocator.env;
  if (!preloads.empty()) variables["LD_PRELOAD"] = join(preloads, ":");
  return variables;
}

std::string for_dockerfile(const Tuning& tuning, const AllocatorPlan& allocator, const Settings& variables) {
  const KnownAllocator* known = find_known_allocator(allocator.base);
  std::string install;
  if (known != nullptr && is_preloaded(tuning, allocator) && !allocator.library.empty())
    install += fmt::format("RUN apt-get update && apt-get install -y {}\n", known->debian_package);
  if (allocator.env.contains(purge_variable))
    install += fmt::format("# Copy {} beside this file.\nCOPY {} {}/\n",
                           printable(purge_library_of(tuning).string()), purge_library, folder_in_image);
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
  const AllocatorPlan allocator = allocator_with_purge(own);
  const Settings here = variables_of(tuning, allocator, false);
  const Settings in_image = variables_of(tuning, allocator, true);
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
  lines.push_back({"Dockerfile", for_dockerfile(tuning, allocator, in_image)});
  lines.push_back(
      {"Kubernetes", "env: [" + joined(in_image, ", ", [](const std::string& name, const std::string& value) {
                       return fmt::format("{{name: {}, value: {}}}", in_quotes(name),
                                          with_escapes(in_quotes(value), '$', "$$"));
                     }) + "]"});
  lines.push_back({"heapsoak", for_config(allocator)});
  if (const KnownAllocator* kind = find_known_allocator(own.kind); own.purge_every_seconds && kind != nullptr)
    lines.push_back({"code", fmt::format("or, in place of {}, call {} every {} s from a thread of its own",
                                         purge_library, kind->purge_call, *own.purge_every_seconds)});
  return lines;
}

std::vector<PasteLine> lines_to_paste(const Sizing& sizing) {
  const std::int64_t request = sizing.request_bytes / std::int64_t{mib};
  const std::int64_t limit = sizing.limit_bytes / std::int64_t{mib};
  return {{"Kubernetes", fmt::format("resources: {{requests: {{memory: {}Mi}}, limits: {{memory: {}Mi}}}}",
                                     request, limit)},
          {"systemd", fmt::format("MemoryLow={}M\nMemoryMax={}M", request, limit)},
          // Docker refuses less than 6 MiB.
          {"Docker",
           fmt::format("--memory-reservation={}m --memory={}m", std::max<std::int64_t>(6, request), limit)}};
}

}  // namespace heapsoak::tune
