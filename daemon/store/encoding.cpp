#include "store/encoding.hpp"

#include <nlohmann/json.hpp>

#include "store/schema.hpp"

namespace heapsoak::encoding {
namespace {

using Json = nlohmann::json;

// Each struct lists its fields once, for both directions. A field that is missing keeps its default.
template <typename Visit>
void fields(AllocatorPlan& value, Visit visit) {
  visit("name", value.name);
  visit("where", value.where);
  visit("base", value.base);
  visit("library", value.library);
  visit("env", value.env);
  visit("version", value.version);
}

template <typename Visit>
void fields(CommandPlan& value, Visit visit) {
  visit("words", value.words);
  visit("load", value.load);
  visit("env", value.env);
  visit("directory", value.directory);
  visit("program", value.program);
}

template <typename Visit>
void fields(WasmPlan& value, Visit visit) {
  visit("builds", value.builds);
  visit("twin", value.twin);
  visit("driver", value.driver);
}

template <typename Visit>
void fields(WasmFigures& value, Visit visit) {
  for (const WasmField& field : wasm_fields) visit(field.name, value.*field.member);
}

template <typename Visit>
void fields(WorkloadPlan& value, Visit visit) {
  visit("name", value.name);
  visit("where", value.where);
  visit("builtin", value.builtin);
  visit("module", value.module);
  visit("command", value.command);
  visit("wasm", value.wasm);
  visit("params", value.params);
  visit("inputs", value.input_paths);
  visit("input_count", value.input_count);
  visit("threads", value.threads);
  visit("arena_bytes", value.arena_bytes);
  visit("rate", value.rate);
  visit("reload_calls", value.reload_calls);
  visit("reload_interval_ns", value.reload_interval);
  visit("schedule", value.schedule);
  visit("variant_of", value.variant_of);
  visit("budget", value.budget);
  visit("allow", value.allow);
  visit("uncountable_because", value.uncountable_because);
  visit("ages_differ_because", value.ages_differ_because);
}

template <typename Visit>
void fields(Plan& value, Visit visit) {
  visit("config_file", value.config_file);
  visit("serving", value.serving);
  visit("duration_ns", value.duration);
  visit("calls", value.calls);
  visit("seed", value.seed);
  visit("jobs", value.jobs);
  visit("memory_limit", value.memory_limit);
  visit("call_timeout_ns", value.call_timeout);
  visit("min_growth", value.min_growth);
  visit("window_ns", value.window);
  visit("check_budget", value.checks.budget);
  visit("check_trend", value.checks.trend);
  visit("allocators", value.allocators);
  visit("workloads", value.workloads);
}

template <typename Visit>
void fields(Machine& value, Visit visit) {
  visit("hostname", value.hostname);
  visit("system", value.system);
  visit("kernel", value.kernel);
  visit("cpu", value.cpu);
  visit("huge_pages", value.huge_pages);
  visit("cores", value.cores);
  visit("memory_bytes", value.memory_bytes);
}

template <typename Visit>
void fields(Sample& value, Visit visit) {
  for (const auto& column : schema::counter_columns) visit(column.name, value.*column.member);
  for (const auto& column : schema::figure_columns) visit(column.name, value.*column.member);
}

template <typename Visit>
void fields(Counts& value, Visit visit) {
  visit("sample", value.sample);
  visit("sizes", value.sizes);
}

template <typename Visit>
void fields(ProcessEnd& value, Visit visit) {
  visit("kind", value.kind);
  visit("cause", value.cause);
  visit("last_output", value.last_output);
  visit("by_stop_signal", value.by_stop_signal);
  visit("scene", value.scene);
}

template <typename Visit>
void fields(Site& value, Visit visit) {
  visit("growth_bytes", value.growth_bytes);
  visit("live_bytes", value.live_bytes);
  visit("frames", value.frames);
}

template <typename Visit>
void fields(ProgramState& value, Visit visit) {
  visit("processes", value.processes);
  visit("processes_seen", value.processes_seen);
  visit("runtime", value.runtime);
  visit("uncounted_because", value.uncounted_because);
  visit("notes", value.notes);
  visit("load_starts", value.load_starts);
  visit("load_failures", value.load_failures);
  visit("load_fault", value.load_fault);
  visit("load_output", value.load_output);
}

template <typename Visit>
void fields(WatchNews& value, Visit visit) {
  visit("program", value.program);
  visit("sites", value.sites);
  visit("end", value.end);
}

template <typename Visit>
void fields(Scene& value, Visit visit) {
  visit("signal", value.signal);
  visit("call", value.call);
  visit("input", value.input);
  visit("stack", value.stack);
}

template <typename Visit>
void fields(Finding& value, Visit visit) {
  visit("kind", value.kind);
  visit("message", value.message);
  visit("advice", value.advice);
  visit("growth_bytes_per_call", value.growth_bytes_per_call);
  visit("growth_bytes_per_hour", value.growth_bytes_per_hour);
  visit("slowdown_factor", value.slowdown_factor);
  visit("last_output", value.last_output);
  visit("scene", value.scene);
  visit("before_restart", value.before_restart);
  visit("sites", value.sites);
  visit("measure", value.measure);
  visit("value", value.value);
  visit("limit", value.limit);
}

template <typename Visit>
void fields(Fingerprint& value, Visit visit) {
  visit("setting", value.setting);
  visit("build", value.build);
}

template <typename Visit>
void fields(Period& value, Visit visit) {
  visit("start", value.start);
  visit("latency_before", value.latency_before);
}

template <typename Visit>
void fields(ReloadMark& value, Visit visit) {
  visit("calls", value.calls);
  visit("new_build", value.new_build);
}

template <typename Visit>
void fields(ReloadCounts& value, Visit visit) {
  visit("done", value.done);
  visit("failed", value.failed);
  visit("not_unloaded", value.not_unloaded);
  visit("took_ns", value.took_ns);
}

template <typename Visit>
void fields(Reloads& value, Visit visit) {
  visit("counts", value.counts);
  visit("failure", value.failure);
  visit("failure_time_ns", value.failure_time_ns);
  visit("marks", value.marks);
}

template <typename Visit>
void fields(Totals& value, Visit visit) {
  visit("calls", value.calls);
  visit("failed_calls", value.failed_calls);
  visit("skipped_calls", value.skipped_calls);
  visit("running_ns", value.running_ns);
  visit("minor_faults", value.minor_faults);
  visit("major_faults", value.major_faults);
  visit("peak_resident_bytes", value.peak_resident_bytes);
  visit("latency", value.latency);
  visit("reloads", value.reloads);
  visit("counted_calls", value.counted_calls);
  visit("allocations", value.allocations);
  visit("frees", value.frees);
  visit("allocated_bytes", value.allocated_bytes);
  visit("sizes", value.sizes);
  visit("sized_bytes", value.sized_bytes);
}

template <typename Visit>
void fields(CarriedFinding& value, Visit visit) {
  visit("finding", value.finding);
  visit("age_ns", value.age);
  visit("quiet_ns", value.quiet);
}

template <typename Visit>
void fields(Past& value, Visit visit) {
  visit("restarts", value.restarts);
  visit("totals", value.totals);
  visit("findings", value.findings);
  visit("longest_judged_ns", value.longest_judged);
}

template <typename Visit>
void fields(ProcessState& value, Visit visit) {
  visit("started", value.started);
  visit("latest", value.latest);
  visit("latency", value.latency);
  visit("counts", value.counts);
  visit("first_failure", value.first_failure);
  visit("after_purge", value.after_purge);
  visit("sites", value.sites);
  visit("program", value.program);
  visit("wasm", value.wasm);
  visit("end", value.end);
  visit("crew", value.crew);
  visit("retired", value.retired);
  visit("fingerprint", value.fingerprint);
  visit("last_failure_ns", value.last_failure_ns);
  visit("standing", value.standing);
  visit("period", value.period);
  visit("reloads", value.reloads);
  visit("past", value.past);
}

template <typename Visit>
void fields(Histogram& value, Visit visit) {
  visit("total_ticks", value.total_ticks);
  visit("buckets", value.buckets);
}

constexpr const auto& names_for(Schedule) { return schedule_names; }
constexpr const auto& names_for(EndKind) { return end_names; }
constexpr const auto& names_for(FindingKind) { return finding_names; }

template <typename Value>
concept Plain =
    std::is_arithmetic_v<Value> || std::is_same_v<Value, std::string> || std::is_same_v<Value, SizeCounts>;
template <typename Value>
concept Optional = requires(Value value) { value.has_value(); };
template <typename Value>
concept Map = requires { typename Value::mapped_type; };

template <typename Value>
Json write(const Value& value) {
  if constexpr (Plain<Value>) {
    return value;
  } else if constexpr (std::is_same_v<Value, fs::path>) {
    return value.string();
  } else if constexpr (std::is_same_v<Value, Duration>) {
    return value.count();
  } else if constexpr (std::is_same_v<Value, BucketCount>) {
    return Json::array({value.bucket, value.count});
  } else if constexpr (std::is_enum_v<Value>) {
    return name_of(value);
  } else if constexpr (Optional<Value> || std::is_same_v<Value, Figure>) {
    return value ? write(*value) : Json();
  } else if constexpr (Map<Value>) {
    Json object = Json::object();
    for (const auto& [key, item] : value) object[key] = write(item);
    return object;
  } else if constexpr (std::ranges::range<Value>) {
    Json list = Json::array();
    for (const auto& item : value) list.push_back(write(item));
    return list;
  } else {
    Json object;
    fields(const_cast<Value&>(value),
           [&](const char* name, const auto& field) { object[name] = write(field); });
    return object;
  }
}

template <typename Value>
Value read(const Json& json) {
  if constexpr (Plain<Value>) {
    return json.get<Value>();
  } else if constexpr (std::is_same_v<Value, fs::path>) {
    return json.get<std::string>();
  } else if constexpr (std::is_same_v<Value, Duration> || std::is_same_v<Value, Figure>) {
    return Value(json.get<std::int64_t>());
  } else if constexpr (std::is_same_v<Value, BucketCount>) {
    return {json.at(0), json.at(1)};
  } else if constexpr (std::is_enum_v<Value>) {
    return enum_named<Value>(names_for(Value{}), json.get<std::string>());
  } else if constexpr (Optional<Value>) {
    return read<typename Value::value_type>(json);
  } else {
    Value value;
    if constexpr (Map<Value>) {
      for (const auto& item : json.items())
        value[item.key()] = read<typename Value::mapped_type>(item.value());
    } else if constexpr (std::ranges::range<Value>) {
      for (const Json& item : json) value.insert(value.end(), read<typename Value::value_type>(item));
    } else {
      fields(value, [&]<typename Field>(const char* name, Field& field) {
        if (json.contains(name) && !json[name].is_null()) field = read<Field>(json[name]);
      });
    }
    return value;
  }
}

}  // namespace

template <typename Value>
std::string encode(const Value& value) {
  // A path need not be UTF-8.
  return write(value).dump(-1, ' ', false, Json::error_handler_t::replace);
}

template <typename Value>
Value decode(const std::string& text) {
  try {
    return read<Value>(Json::parse(text));
  } catch (const Json::exception& error) {
    fail("a stored value cannot be read ({})", error.what());
  }
}

using Lines = std::vector<std::string>;
template std::string encode(const Plan&);
template std::string encode(const Machine&);
template std::string encode(const ProcessState&);
template std::string encode(const Histogram&);
template std::string encode(const Lines&);
template std::string encode(const WatchNews&);
template WatchNews decode(const std::string&);
template Plan decode(const std::string&);
template Machine decode(const std::string&);
template ProcessState decode(const std::string&);
template Histogram decode(const std::string&);
template Lines decode(const std::string&);

}  // namespace heapsoak::encoding
