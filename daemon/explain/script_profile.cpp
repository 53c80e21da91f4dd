#include "explain/script_profile.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "probe/profile_request.hpp"

namespace heapsoak::explain {
namespace {

class ScriptProfile : public RuntimeProfile {
 public:
  ScriptProfile(bool is_python, fs::path profilers, const fs::path& run_folder, Duration expected)
      : is_python_(is_python), profilers_(std::move(profilers)), folder_(run_folder), times_(expected) {}

  Variables variables(const Variables& own) const override {
    Variables added{{profile_request::folder_variable, folder_.path()},
                    {"HEAPSOAK_PROFILE_EVERY", fmt::format("{}", to_seconds(times_.usual_interval()))}};
    if (is_python_) {
      added["PYTHONPATH"] = put_before(profilers_, ':', "PYTHONPATH", own);
    } else {
      const std::string option = "--require " + nlohmann::json(profilers_ / "node.cjs").dump();
      added[profile_request::node_options_variable] = option;
      added["NODE_OPTIONS"] = put_before(option, ' ', "NODE_OPTIONS", own);
    }
    return added;
  }

  void look(pid_t) override {
    times_.look_if_due([this](std::int64_t age_ms) { read_profiles(age_ms); });
  }

  void last_look(pid_t) override { read_profiles(times_.age() / std::chrono::milliseconds(1)); }

  std::vector<ScoredLeak> conclude(Explanation& explanation, bool is_known_to_grow) override {
    if (std::error_code error; fs::exists(folder_.path() / profile_request::node_permission_mark, error)) {
      explanation.notes.emplace_back(
          "Node's permission model forbids its profiler, so a process that has it ran without one. "
          "To have its lines named, run it without --permission or --experimental-permission.");
    } else if (frames_.empty()) {
      explanation.notes.emplace_back(
          is_python_
              ? "Python's profiler gave nothing, so no line of script is named. It needs Python 3.9 or later, started without -E, -I or -S, "
                "with PYTHONPATH left as it is, and without a change of user."
              : "Node's profiler gave nothing, so no line of script is named. It needs Node 18 or later, built with the inspector, "
                "with NODE_OPTIONS left as it is, and a program that returns to its event loop.");
    }
    std::vector<ScoredLeak> scored;
    for (const StackGrowth& each : telling_growth(ranking_, is_known_to_grow))
      scored.push_back({each.score,
                        {.frames = frames_.at(each.key),
                         .growth_bytes = each.growth_bytes,
                         .live_bytes = each.live_bytes,
                         .source = is_python_ ? "tracemalloc" : "v8"}});
    return scored;
  }

 private:
  // Each file is named after its process.
  void read_profiles(std::int64_t age_ms) {
    StackLevels levels;
    std::error_code error;
    for (const fs::directory_entry& file : fs::directory_iterator(folder_.path(), error)) {
      if (!fs::exists("/proc" / file.path().filename(), error)) continue;
      for (const std::string& line : split(try_read_file(file.path()).value_or(""), '\n')) {
        const std::size_t tab = line.find('\t');
        if (tab == std::string::npos) continue;
        const std::string_view stack = std::string_view(line).substr(tab + 1);
        const std::uint64_t key = std::hash<std::string_view>()(stack);
        if (!frames_.contains(key)) frames_[key] = split(printable(stack), '\t');
        levels[key].live_bytes += std::atoll(line.c_str());
      }
    }
    if (!levels.empty()) ranking_.add(age_ms, levels);
  }

  bool is_python_;
  fs::path profilers_;
  ScratchFolder folder_;
  LookTimes times_;
  GrowthRanking ranking_;
  std::map<std::uint64_t, std::vector<std::string>> frames_;
};

}  // namespace

std::unique_ptr<RuntimeProfile> make_script_profile(std::string_view runtime, const fs::path& profilers,
                                                    const fs::path& run_folder, Duration expected) {
  return std::make_unique<ScriptProfile>(runtime == "python", profilers, run_folder, expected);
}

}  // namespace heapsoak::explain
