#include "config/read_wasm.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "config/find_program.hpp"
#include "config/read_allocator.hpp"

namespace heapsoak {
namespace {

constexpr const char* lone_build = "default";

AllocatorPlan build_of(const std::string& name, const Value& file) {
  if (trim(name).empty() || name.size() > 1024) file.reject("a build's name must be 1 to 1,024 bytes long");
  return {.name = name, .where = file.where(), .library = file.path()};
}

WasmPlan read_wasm_map(const Value& source) {
  source.allow_only({"builds", "counting", "driver"});
  WasmPlan wasm;
  if (const auto driver = source.find("driver")) wasm.driver = driver->path();
  if (const auto builds = source.find("builds")) {
    if (!builds->is_map())
      builds->reject("give each build a name and a file, as in {dlmalloc: parser-dlmalloc.wasm}");
    for (const Value& entry : builds->entries()) wasm.builds.push_back(build_of(entry.key(), entry));
    if (wasm.builds.empty()) builds->reject("there is no build");
  } else if (!wasm.driver.empty()) {
    wasm.builds.push_back({.name = lone_build, .where = source.where()});
  } else {
    source.reject("needs `builds`, or a `driver` that loads its own module");
  }
  if (const auto counting = source.find("counting")) {
    wasm.twin = build_of("counting", *counting);
  } else if (!wasm.driver.empty()) {
    wasm.twin = wasm.builds.front();
  }
  return wasm;
}

fs::path find_node(const std::string& where) {
  if (const char* named = std::getenv("HEAPSOAK_NODE"); named != nullptr && *named != '\0') {
    if (!is_executable(named)) fail("{}: HEAPSOAK_NODE names {}, which is not a program", where, named);
    return fs::absolute(named);
  }
  const char* path = std::getenv("PATH");
  for (const char* name : {"node", "nodejs"}) {
    if (const auto found = find_program_in(name, path != nullptr ? path : "", {}))
      return fs::absolute(*found);
  }
  fail(
      "{}: a `wasm` workload needs Node 18 or later, and there is no `node` on PATH; install the package nodejs, or name the program in HEAPSOAK_NODE",
      where);
}

}  // namespace

void read_wasm(const Value& item, const Value& source, WorkloadPlan& workload) {
  if (const auto threads = item.find("threads"); threads && threads->positive(parse_count) > 1)
    threads->reject("a `wasm` workload has one thread");
  const bool names_one_file = !source.is_map();
  workload.wasm = names_one_file ? WasmPlan{.builds = {build_of(lone_build, source)}} : read_wasm_map(source);
  if (names_one_file || !source.find("counting"))
    workload.uncountable_because = "the workload has no `counting` build";
}

void resolve_wasm(WorkloadPlan& workload) {
  WasmPlan& wasm = *workload.wasm;
  const auto require_build = [](const AllocatorPlan& build) {
    if (!build.library.empty()) require_file(build.library, build.where);
  };
  std::ranges::for_each(wasm.builds, require_build);
  // A twin that only counts the glue's allocations runs one of the builds that were selected.
  if (wasm.twin && !workload.uncountable_because.empty()) wasm.twin = wasm.builds.front();
  if (wasm.twin) require_build(*wasm.twin);
  if (!wasm.driver.empty()) require_file(wasm.driver, workload.module_where);
  wasm.node = find_node(workload.module_where);
}

}  // namespace heapsoak
