#include "config/kinds/wasm.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "config/files/find_program.hpp"
#include "config/read_allocator.hpp"

namespace heapsoak {
namespace {

constexpr const char* lone_build = "default";

AllocatorPlan build_of(const std::string& name, const Value& file) {
  if (trim(name).empty() || name.size() > 1024) file.reject("a build's name must be 1 to 1,024 bytes long");
  return {.name = name, .where = file.where(), .library = file.path()};
}

// Without a counting build, a driver's twin runs a timed one, and counts only its glue.
Builds read_builds(const Value& source) {
  if (!source.is_map()) return {.timed = {build_of(lone_build, source)}};
  source.allow_only({"builds", "counting", "driver"});
  Builds builds;
  if (const auto listed = source.find("builds")) {
    if (!listed->is_map())
      listed->reject("give each build a name and a file, as in {dlmalloc: parser-dlmalloc.wasm}");
    for (const Value& entry : listed->entries()) builds.timed.push_back(build_of(entry.key(), entry));
    if (builds.timed.empty()) listed->reject("there is no build");
  } else if (source.find("driver")) {
    builds.timed.push_back({.name = lone_build, .where = source.where()});
  } else {
    source.reject("needs `builds`, or a `driver` that loads its own module");
  }
  if (source.find("driver")) builds.twin = builds.timed.front();
  if (const auto counting = source.find("counting")) builds.twin = build_of("counting", *counting);
  return builds;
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

KindKeys WasmPlan::keys() { return {"wasm", {"wasm"}}; }

WasmPlan WasmPlan::read(const Value& item, const Value& source, WorkloadPlan& workload) {
  if (workload.threads > 1) item.require("threads").reject("a `wasm` workload has one thread");
  workload.builds = read_builds(source);
  if (!source.is_map()) return {};
  const auto driver = source.find("driver");
  return {.driver = driver ? driver->path() : fs::path(),
          .has_counting_build = source.find("counting").has_value()};
}

void WasmPlan::resolve(WorkloadPlan& workload, const fs::path&) {
  Builds& builds = *workload.builds;
  const auto require_build = [](const AllocatorPlan& build) {
    if (!build.library.empty()) require_file(build.library, build.where);
  };
  std::ranges::for_each(builds.timed, require_build);
  // A twin that only counts the glue's allocations runs one of the builds that were selected.
  if (builds.twin && !has_counting_build) builds.twin = builds.timed.front();
  if (builds.twin) require_build(*builds.twin);
  if (!driver.empty()) require_file(driver, workload.source_where);
  node = find_node(workload.source_where);
}

WorkloadTraits WasmPlan::traits() const {
  return {.memory = MemoryGauge::linear_memory,
          .takes_inputs = true,
          .uncountable_because = has_counting_build ? "" : "the workload has no `counting` build"};
}

}  // namespace heapsoak
