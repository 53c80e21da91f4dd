#include "export/kinds/descriptions.hpp"

#include <cmath>

#include <fmt/format.h>
#include "analysis/kinds/trace.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"
#include "config/files/find_services.hpp"
#include "config/pattern/compiled_pattern.hpp"
#include "config/shell_words.hpp"
#include "export/kinds/run_again.hpp"
#include "export/wording.hpp"

namespace heapsoak {
namespace {

using json_values::Json;
using json_values::known;

std::string describe_pools(const WorkloadPlan& workload, const CompiledPattern& pattern) {
  wording::Table rows{{"pool", "blocks at start", "bytes at start", "blocks when full", "bytes when full"}};
  std::string notes;
  double live_at_start = 0;
  double live_when_full = 0;
  for (const PoolForecast& pool : pattern.pools) {
    rows.push_back({wording::name(pool.name)});
    for (const PoolContent& content : {pool.at_start, pool.when_full}) {
      rows.back().push_back(format_count(std::llround(content.blocks * workload.threads)));
      rows.back().push_back(format_bytes(content.bytes * workload.threads));
    }
    if (!pool.note.empty()) notes += fmt::format("{}: {}\n", wording::name(pool.name), pool.note);
    if (pool.on_heap) {
      live_at_start += pool.at_start.bytes * workload.threads;
      live_when_full += pool.when_full.bytes * workload.threads;
    } else {
      notes += fmt::format("{}: Its blocks come from mmap, and are not among the heap's live bytes.\n",
                           wording::name(pool.name));
    }
  }
  return fmt::format("{}: expected live bytes are {} at the start, and {} with every pool full.\n{}{}\n",
                     wording::name(workload.name), format_bytes(live_at_start), format_bytes(live_when_full),
                     format_table(rows, "lrrrr"), notes);
}

Json trace_json(const TracePlan* trace) {
  if (trace == nullptr) return nullptr;
  const trace::Totals& totals = trace->summary.totals;
  return {{"path", trace->path.string()},
          {"origin", name_of(trace->summary.origin)},
          {"ending", name_of(trace->summary.ending)},
          {"requests", totals.requests},
          {"threads", totals.threads},
          {"seconds", known(totals.seconds())},
          {"peak_live_bytes", totals.peak_live_bytes},
          {"final_live_bytes", totals.live_bytes},
          {"unmatched_frees", totals.unmatched_frees},
          {"missed_frees", totals.missed_frees},
          {"speed", known(trace->speed)},
          {"calls_per_lap", trace->calls_per_lap}};
}

Json builds_json(const WorkloadPlan& workload, const PlanFacts& facts) {
  const auto* wasm = workload.as_kind<WasmPlan>();
  if (wasm == nullptr) return nullptr;
  Json builds;
  for (const AllocatorPlan& build : workload.builds->timed)
    builds[build.name] = known(build.library.string());
  return {{"builds", builds},
          {"counting", known(workload.is_countable() ? workload.builds->twin->library.string() : "")},
          {"driver", known(wasm->driver.string())},
          {"engine", known(facts.of(workload, workload.builds->timed.front()).version)}};
}

const std::vector<std::string>* plain_load_of(const std::optional<CommandPlan>& command) {
  return command && !command->loads.empty() && command->loads.front().name.empty()
             ? &command->loads.front().words
             : nullptr;
}

// By their names. Null if there are none.
Json command_lines_json(const auto& named) {
  Json json;
  for (const auto& each : named) json[each.name] = each.words;
  return json;
}

std::vector<std::string> masked_load_of(ProcessPlan process) {
  process.mask(nullptr);
  return process.loaded.loads.empty() ? std::vector<std::string>() : process.loaded.loads.front().words;
}

Json process_json(const ProcessPlan& process) {
  Json json{{name_of(process.selector), mask_secrets(process.text)},
            {"program", known(process.program.string())}};
  if (!process.found_by.empty()) json["found_by"] = process.found_by;
  return json;
}

}  // namespace

std::string describe_before_run(const WorkloadPlan& workload) {
  if (const auto* pattern = workload.as_kind<PatternPlan>())
    return describe_pools(workload, *pattern->compiled);
  if (const auto* process = workload.as_kind<ProcessPlan>(); process != nullptr && process->each) {
    const std::vector<FoundService> services = ServiceFinder().below(folder_of_cgroup(process->text));
    return fmt::format("{} stands for each service in {}, which has {} now{}{}\n\n",
                       wording::name(workload.name), process->describe(), format_count(services.size()),
                       services.empty() ? "." : ": ", wording::name(join(names_of(services), ", ")));
  }
  const auto* trace = workload.as_kind<TracePlan>();
  if (trace == nullptr) return "";
  return fmt::format(
      "{}\n  A lap is {}.\n\n",
      trace::describe_file(wording::name(workload.name), trace->summary.totals, trace->summary.ending),
      format_count(trace->calls_per_lap, "call"));
}

std::string describe_command(const WorkloadPlan& workload) {
  if (const auto* process = workload.as_kind<ProcessPlan>()) {
    const std::vector<std::string> load = masked_load_of(*process);
    return wording::name(
        fmt::format("{} is watched by {}{}{}", workload.name, process->describe(),
                    process->program.empty() ? "" : ", and runs " + process->program.string(),
                    load.empty() ? "" : ", under the load " + join_shell_words(load)));
  }
  const std::optional<CommandPlan> command = masked_command_of(workload);
  if (!command) return "";
  std::string text = fmt::format("{} runs {}", workload.name, join_shell_words(command->words));
  if (command->image) text += " in the image " + command->image->name;
  if (!command->services.empty()) text += ", beside " + join(names_of(command->services), ", ");
  if (const std::vector<std::string>* load = plain_load_of(command)) {
    text += ", under the load " + join_shell_words(*load);
  } else if (!command->loads.empty()) {
    text += ", under the loads " + join(names_of(command->loads), ", ");
  }
  return wording::name(text);
}

Json kind_json(const WorkloadPlan& workload, const PlanFacts& facts) {
  const auto* module = workload.as_kind<ModulePlan>();
  const std::optional<CommandPlan> command = masked_command_of(workload);
  const auto* process = workload.as_kind<ProcessPlan>();
  const std::vector<std::string> load = process != nullptr                  ? masked_load_of(*process)
                                        : plain_load_of(command) != nullptr ? *plain_load_of(command)
                                                                            : std::vector<std::string>();
  return {
      {"process", process != nullptr ? process_json(*process) : Json()},
      {"builtin", known(module != nullptr ? module->builtin : "")},
      {"module", known(module != nullptr ? module->file.string() : "")},
      {"command", command ? Json(command->words) : Json()},
      {"load", load.empty() ? Json() : Json(load)},
      {"loads", command && plain_load_of(command) == nullptr ? command_lines_json(command->loads) : Json()},
      {"services", command ? command_lines_json(command->services) : Json()},
      {"image",
       command && command->image ? Json{{"name", command->image->name}, {"id", command->image->id}} : Json()},
      {"wasm", builds_json(workload, facts)},
      {"trace", trace_json(workload.as_kind<TracePlan>())}};
}

Json replay_json(const CellResult& cell) {
  const TracePlan* trace = cell.record.workload.as_kind<TracePlan>();
  if (trace == nullptr) return nullptr;
  const ReplayProgress progress = progress_of(*trace, *calls_of(cell.record));
  const bool is_judged = cell.trends && cell.trends->recording;
  return {
      {"laps", progress.laps},
      {"recorded_seconds", known(progress.recorded_seconds)},
      {"recording_trend", is_judged ? Json(trend_name(*cell.trends->recording)) : Json()},
      {"recording_growth_bytes_per_lap", is_judged ? known(cell.trends->recording_bytes_per_lap) : Json()}};
}

}  // namespace heapsoak
