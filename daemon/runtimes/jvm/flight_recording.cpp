#include "runtimes/jvm/flight_recording.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <array>
#include <set>
#include "base/descendants.hpp"
#include "base/namespaces.hpp"
#include "base/proc.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "inspect/memory_map.hpp"
#include "probe/profile_request.hpp"
#include "runtimes/jvm/attach.hpp"
#include "runtimes/jvm/counters.hpp"
#include "runtimes/shared/script_profile.hpp"

namespace heapsoak::runtimes::jvm {
namespace {

using Json = nlohmann::json;

constexpr std::chrono::minutes longest_tool_run{2};
// The recorder takes most of its samples just after a collection, which has made room among them.
constexpr std::array shares_at_collections{0.35, 0.5, 0.65, 0.8};
// So that a launcher's brief JVMs are left alone.
constexpr std::chrono::seconds least_age_of_jvm{1};
constexpr std::int64_t least_gain_of_heap = 64 * kib;

struct Jvm {
  pid_t pid = 0;
  fs::path tools;
};

struct HeapLevel {
  double seconds = 0;
  double bytes = 0;
};

// A forced collection leaves no garbage, so a few tell more than a soak's many. Each must keep half of the
// mean pace, which neither a step nor a cache that has filled does.
bool rises_steadily(const std::vector<HeapLevel>& levels) {
  constexpr double least_gain = 2 * mib;
  if (levels.size() < shares_at_collections.size() || levels.back().bytes - levels.front().bytes < least_gain)
    return false;
  const auto pace = [](const HeapLevel& from, const HeapLevel& to) {
    return (to.bytes - from.bytes) / (to.seconds - from.seconds);
  };
  return std::ranges::adjacent_find(levels, [&](const HeapLevel& from, const HeapLevel& to) {
           return pace(from, to) < pace(levels.front(), levels.back()) / 2;
         }) == levels.end();
}

struct OldObject {
  double age_seconds = 0;
  std::vector<std::string> frames;
  std::string held_by;
};

// The largest that has the options, since a launcher may be a JVM too. It must listen on its socket.
std::optional<Jvm> find_jvm(pid_t ancestor, const fs::path& marks) {
  std::optional<Jvm> largest;
  std::int64_t most_bytes = -1;
  for (const ProcessStat& process : Descendants(ancestor).find()) {
    const fs::path own = fmt::format("/proc/{}", process.pid);
    const std::int64_t bytes = proc_bytes(try_read_file(own / "status").value_or(""), "RssAnon").value_or(0);
    std::error_code gone;
    if (bytes <= most_bytes || age_of_process(process) < least_age_of_jvm ||
        !fs::exists(marks / std::to_string(inner_id_of(process.pid)), gone) ||
        !fs::exists(socket_of(process.pid), gone))
      continue;
    // A container's tools are not run on the host, which must have its own.
    const bool is_on_host = inner_id_of(process.pid) == process.pid;
    largest = {process.pid, is_on_host ? fs::read_symlink(own / "exe", gone).parent_path() : fs::path()};
    most_bytes = bytes;
  }
  return largest;
}

std::optional<std::string> tell(const Jvm& jvm, const std::vector<std::string>& words) {
  return Command(jvm.pid, join(words, " ")).answer(longest_tool_run);
}

// With its classes.
Figure heap_after_collection(const Jvm& jvm) {
  Figure live = live_bytes_in(tell(jvm, {count_live_objects}).value_or(""));
  const std::string map = try_read_file(fmt::format("/proc/{}/maps", jvm.pid)).value_or("");
  return live ? live += read_counters(jvm.pid, parse_smaps(map)).value_or(Counters{}).class_bytes : live;
}

const Json& part_of(const Json& json, std::initializer_list<const char*> keys) {
  static const Json none;
  const Json* part = &json;
  for (const char* key : keys) part = part->contains(key) ? &part->at(key) : &none;
  return *part;
}

std::string text_in(const Json& json, std::initializer_list<const char*> keys) {
  const Json& part = part_of(json, keys);
  return part.is_string() ? printable(part.get<std::string>()) : "";
}

std::string class_name(const std::string& internal) { return join(split(internal, '/'), "."); }

// From the first that is not of Java's own library. The recorder gives no file, but it is named after the
// outer class.
std::vector<std::string> frames_in(const Json& sample) {
  std::vector<std::string> frames;
  for (const Json& frame : part_of(sample, {"stackTrace", "frames"})) {
    const std::string type = class_name(text_in(frame, {"method", "type", "name"}));
    if (frames.empty() && (type.starts_with("java.") || type.starts_with("jdk.") ||
                           type.starts_with("sun.") || type.starts_with("com.sun.")))
      continue;
    const std::string simple = type.substr(type.rfind('.') + 1);
    const Json& line = part_of(frame, {"lineNumber"});
    frames.push_back(fmt::format("{}.{} ({}.java{})", type, text_in(frame, {"method", "name"}),
                                 simple.substr(0, simple.find('$')), line > 0 ? ":" + line.dump() : ""));
  }
  return frames;
}

// A class's static fields are on the way from the root, after its Class object.
std::string holder_in(const Json& sample) {
  for (const Json* referrer = &part_of(sample, {"object", "referrer"}); !referrer->is_null();
       referrer = &part_of(*referrer, {"object", "referrer"})) {
    const std::string owner = text_in(*referrer, {"object", "description"});
    const std::string field = text_in(*referrer, {"field", "name"});
    if (constexpr std::string_view start = "Class Name: "; owner.starts_with(start) && !field.empty())
      return fmt::format("the static field `{}.{}`", class_name(owner.substr(start.size())), field);
  }
  const std::string root = text_in(sample, {"root", "description"});
  return root.starts_with("Thread Name: ") ? "the stack of thread " + root.substr(root.find(':') + 2) : "";
}

// As "PT1M2.5S".
double seconds_in(const std::string& duration) {
  double seconds = 0;
  for (const char* rest = duration.c_str() + std::min<std::size_t>(2, duration.size()); *rest != '\0';) {
    char* unit = nullptr;
    const double number = std::strtod(rest, &unit);
    seconds += number * (*unit == 'H' ? 3600 : *unit == 'M' ? 60 : 1);
    rest = *unit != '\0' ? unit + 1 : unit;
  }
  return seconds;
}

// The recorder sees only the small objects that stand for direct buffers, so probe/profiling/jvm_buffers.cpp
// notes those.
constexpr ScriptProfiler buffer_agent{.source = "jvmti",
                                      .variables = [](const fs::path&, const RuntimeProfile::Variables&) {
                                        return RuntimeProfile::Variables();
                                      }};

class JvmProfile : public RuntimeProfile {
 public:
  explicit JvmProfile(const ProfileSetting& setting)
      : profilers_(setting.profilers),
        buffers_(make_script_profile(buffer_agent, setting)),
        folder_(buffers_->variables({}).at(profile_request::folder_variable)),
        times_(setting.expected) {}

  // An object is sampled only when it does not fit its thread's buffer. A loop can fill large ones so evenly
  // that a leak always fits, so they are as small as can be. The queue must then hold all the samples between
  // two collections, and a longer one is slow to print.
  Variables variables(const Variables& own) const override {
    const std::vector<std::string> options{
        fmt::format(R"(-XX:FlightRecorderOptions=repository="{}",old-object-queue-size=8192)",
                    folder_.string()),
        "-XX:+StartAttachListener",
        "-XX:TLABSize=2k",
        "-XX:-ResizeTLAB",
        "-agentpath:" + (profilers_.parent_path() / profile_request::library_name).string(),
        "-Xlog:jni+resolve=off"};
    Variables added = buffers_->variables(own);
    added[profile_request::jvm_options_variable] = join(options, "\n");
    return added;
  }

  void look(pid_t first) override {
    buffers_->look(first);
    if (!heap_before_) times_.look_if_due([&](std::int64_t) { start_recording(first); });
    if (collections_ == shares_at_collections.size() ||
        times_.share_done() < shares_at_collections.at(collections_))
      return;
    ++collections_;
    if (heap_before_) return static_cast<void>(collect());
    collected_at_ = times_.age();
    start_recording(first);
    if (jvm_) heap_before_ = collect();
  }

  void last_look(pid_t first) override {
    buffers_->last_look(first);
    if (!heap_before_) return;
    heap_after_ = collect();
    const fs::path file = folder_ / "heapsoak.jfr";
    tell(*jvm_, {"JFR.dump", "name=heapsoak", "path-to-gc-roots=true",
                 fmt::format(R"(filename="{}")", file.string())});
    span_seconds_ = to_seconds(times_.age() - collected_at_);
    const auto printed = output_of({jvm_->tools / "jfr", "print", "--json", "--stack-depth", "24", "--events",
                                    "jdk.OldObjectSample", file},
                                   longest_tool_run);
    const Json json = Json::parse(printed.value_or(""), nullptr, false);
    has_recording_ = json.is_object();
    for (const Json& event : part_of(json, {"recording", "events"})) {
      const Json& sample = part_of(event, {"values"});
      objects_.push_back({seconds_in(text_in(sample, {"objectAge"})), frames_in(sample), holder_in(sample)});
    }
  }

  std::vector<ScoredLeak> conclude(Explanation& explanation, bool is_known_to_grow) override {
    std::vector<ScoredLeak> leaks = old_objects(explanation);
    for (ScoredLeak& buffers : buffers_->conclude(explanation, is_known_to_grow)) {
      const auto same = std::ranges::find_if(leaks, [&](const ScoredLeak& each) {
        return each.leak.frames.front() == buffers.leak.frames.front();
      });
      if (same != leaks.end()) buffers.leak.held_by = same->leak.held_by;
      leaks.insert(leaks.begin(), std::move(buffers));
    }
    return leaks;
  }

 private:
  std::vector<ScoredLeak> old_objects(Explanation& explanation) {
    if (!has_recording_ || !heap_after_) {
      explanation.notes.emplace_back(
          "The JVM's flight recorder gave nothing, so no line of Java is named. It needs JDK 17 or later, started by `java` with `jfr` beside it, "
          "and a program that runs for as long as the profile.");
      return {};
    }
    const std::int64_t gain = *heap_after_ - *heap_before_;
    // A cache that renews its entries has only young objects, and a leak has old ones too.
    std::set<std::vector<std::string>> keeping;
    for (const OldObject& each : objects_) {
      if (!each.frames.empty() && each.age_seconds > span_seconds_ / 3) keeping.insert(each.frames);
    }
    std::erase_if(objects_, [&](const OldObject& each) { return !keeping.contains(each.frames); });
    const auto is_new = [&](const OldObject& each) { return each.age_seconds < span_seconds_; };
    const std::int64_t new_objects = std::ranges::count_if(objects_, is_new);
    if (gain < least_gain_of_heap) return {};
    if (rises_steadily(levels_)) explanation.steady_heap_gain_bytes = gain;
    if (new_objects == 0) {
      explanation.notes.push_back(fmt::format(
          "Java's heap gained {} after full collections, but the flight recorder sampled none of those objects. A longer profile may.",
          format_bytes(static_cast<double>(gain))));
      return {};
    }
    std::map<std::vector<std::string>, ScoredLeak> by_stack;
    for (const OldObject& each : objects_) {
      ScoredLeak& scored =
          by_stack.try_emplace(each.frames, ScoredLeak{0, {.frames = each.frames, .source = "jfr"}})
              .first->second;
      scored.leak.live_bytes += gain / new_objects;
      scored.leak.growth_bytes += is_new(each) ? gain / new_objects : 0;
      if (is_new(each) && !each.held_by.empty()) scored.leak.held_by = each.held_by;
    }
    std::vector<ScoredLeak> leaks;
    for (auto& [frames, scored] : by_stack) {
      scored.score = static_cast<double>(scored.leak.growth_bytes);
      // The path to a class or its loader ends in the JVM, so they go by what the same statement has made.
      for (auto caller = frames.begin(); caller != frames.end() && scored.leak.held_by.empty(); ++caller) {
        if (const auto found = by_stack.find({caller, frames.end()}); found != by_stack.end())
          scored.leak.held_by = found->second.leak.held_by;
      }
      if (scored.score > 0) leaks.push_back(scored);
    }
    explanation.notes.emplace_back(
        "The flight recorder gives no sizes, so the bytes of a Java site are its share of the samples, times what the heap has gained.");
    return leaks;
  }

  Figure collect() {
    const Figure bytes = heap_after_collection(*jvm_);
    if (bytes) levels_.push_back({to_seconds(times_.age()), static_cast<double>(*bytes)});
    return bytes;
  }

  // A recording that starts with the JVM prints on its standard output, under some settings of its log.
  void start_recording(pid_t first) {
    jvm_ = find_jvm(first, folder_);
    if (!jvm_ || !recording_.insert(jvm_->pid).second) return;
    tell(*jvm_, {"JFR.start", "name=heapsoak",
                 fmt::format(R"(settings="{}")", (profilers_ / "old_objects.jfc").string())});
  }

  fs::path profilers_;
  std::unique_ptr<RuntimeProfile> buffers_;
  fs::path folder_;
  LookTimes times_;
  std::optional<Jvm> jvm_;
  std::set<pid_t> recording_;
  std::size_t collections_ = 0;
  Duration collected_at_{};  // for the first time
  std::vector<HeapLevel> levels_;
  Figure heap_before_;
  Figure heap_after_;
  double span_seconds_ = 0;
  bool has_recording_ = false;
  std::vector<OldObject> objects_;
};

}  // namespace

std::unique_ptr<RuntimeProfile> make_profile(const ProfileSetting& setting) {
  return std::make_unique<JvmProfile>(setting);
}

}  // namespace heapsoak::runtimes::jvm
