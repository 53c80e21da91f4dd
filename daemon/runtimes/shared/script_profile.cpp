#include "runtimes/shared/script_profile.hpp"

#include <fmt/format.h>

#include "base/descendants.hpp"
#include "base/namespaces.hpp"
#include "base/passing_folder.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "probe/profile_request.hpp"

namespace heapsoak::runtimes {
namespace {

// A holder that has gained much less than a site cannot have most of that site's objects.
constexpr double least_share_of_site = 0.2;
constexpr double least_share_of_first_holder = 0.3;
constexpr std::size_t most_named_holders = 3;
constexpr double least_gain_without_site = 64 * kib;

class ScriptProfile : public RuntimeProfile {
 public:
  ScriptProfile(const ScriptProfiler& profiler, const ProfileSetting& setting)
      : profiler_(profiler),
        setting_(setting),
        folder_(PassingFolder::Access::shared, setting.run_folder),
        times_(setting.expected) {}

  Variables variables(const Variables& own) const override {
    Variables added = profiler_.variables(setting_.profilers, own);
    added.insert(
        {{profile_request::folder_variable, folder_.path()},
         {profile_request::interval_variable, fmt::format("{}", to_seconds(times_.usual_interval()))},
         {"HEAPSOAK_PROFILE_LIMIT", std::to_string(setting_.memory_limit)}});
    return added;
  }

  void look(pid_t first) override {
    times_.look_if_due([&](std::int64_t age_ms) { read_files(first, age_ms); });
  }

  void last_look(pid_t first) override { read_files(first, times_.age() / std::chrono::milliseconds(1)); }

  std::vector<ScoredLeak> conclude(Explanation& explanation, bool is_known_to_grow) override {
    if (std::error_code error; fs::exists(folder_.path() / profile_request::refusal_mark, error)) {
      explanation.notes.emplace_back(profiler_.refusal);
    } else if (frames_.empty() && !profiler_.silence.empty()) {
      explanation.notes.emplace_back(profiler_.silence);
    }
    std::vector<std::vector<HeapWalk>> heaps;
    heaps.reserve(walks_.size());
    for (const auto& [file, walks] : walks_) heaps.push_back(walks);
    const std::vector<Holder> holders = growing_holders(heaps);
    const double later_seconds = static_cast<double>(last_age_ms_) / 2000;
    std::vector<ScoredLeak> scored;
    const auto add = [&](double score, const std::vector<std::string>& frames, std::int64_t growth,
                         std::int64_t live) {
      scored.push_back({score,
                        {.frames = frames,
                         .growth_bytes = growth,
                         .live_bytes = live,
                         .source = std::string(profiler_.source)}});
      // Whatever else has grown a little may lie anywhere.
      if (10 * growth >= scored.front().leak.growth_bytes)
        scored.back().leak.held_by = names_of(holders, static_cast<double>(growth) / later_seconds);
    };
    const auto is_same_line = [&](std::uint64_t one, std::uint64_t other) {
      return frames_.at(one).front() == frames_.at(other).front();
    };
    for (const StackGrowth& each : explain::telling_growth(ranking_, is_known_to_grow, is_same_line))
      add(each.score, frames_.at(each.key), each.growth_bytes, each.live_bytes);
    const double held = holders.empty() ? 0 : holders.front().bytes_per_second * later_seconds;
    if (scored.empty() && is_known_to_grow && held >= least_gain_without_site)
      add(held, {"(code without a line)"}, std::llround(held), std::llround(held));
    return scored;
  }

 private:
  static std::string names_of(const std::vector<Holder>& holders, double bytes_per_second) {
    std::vector<std::string> names;
    for (const Holder& each : holders) {
      if (names.size() < most_named_holders &&
          each.bytes_per_second >= std::max(least_share_of_site * bytes_per_second,
                                            least_share_of_first_holder * holders.front().bytes_per_second))
        names.push_back(fmt::format("`{}`", each.path));
    }
    return join(names, " or ");
  }

  // Each is named after the id that its process has for itself.
  void read_files(pid_t first, std::int64_t age_ms) {
    std::map<pid_t, pid_t> living;
    for (const ProcessStat& each : Descendants(first).find()) living[inner_id_of(each.pid)] = each.pid;
    StackLevels levels;
    std::error_code error;
    for (const fs::directory_entry& file : fs::directory_iterator(folder_.path(), error)) {
      const auto process = living.find(std::atoi(file.path().filename().c_str()));
      if (file.path().extension() == ".new" || process == living.end()) continue;
      const std::string text = try_read_file(file.path()).value_or("");
      if (file.path().extension() == ".holders") {
        add_walk(process->second, text, walks_[file.path()]);
      } else {
        add_stacks(text, levels);
      }
    }
    if (levels.empty()) return;
    ranking_.add(age_ms, levels);
    last_age_ms_ = age_ms;
  }

  void add_stacks(const std::string& text, StackLevels& levels) {
    for (const std::string& line : split(text, '\n')) {
      const std::size_t tab = line.find('\t');
      if (tab == std::string::npos) continue;
      const std::string_view stack = std::string_view(line).substr(tab + 1);
      const std::uint64_t key = std::hash<std::string_view>()(stack);
      if (!frames_.contains(key)) frames_[key] = split(printable(stack), '\t');
      levels[key].live_bytes += std::atoll(line.c_str());
    }
  }

  void add_walk(pid_t process, const std::string& text, std::vector<HeapWalk>& walks) const {
    const double seconds = std::atof(text.c_str());
    if (seconds <= (walks.empty() ? 0 : walks.back().seconds)) return;
    const std::string_view rest = std::string_view(text).substr(text.find('\n') + 1);
    HeapWalk walk{seconds,
                  profiler_.read_walk != nullptr ? profiler_.read_walk(process, rest) : parse_paths(rest)};
    if (!walk.paths.empty()) walks.push_back(std::move(walk));
  }

  const ScriptProfiler& profiler_;
  ProfileSetting setting_;
  PassingFolder folder_;
  LookTimes times_;
  GrowthRanking ranking_;
  std::int64_t last_age_ms_ = 0;
  std::map<std::uint64_t, std::vector<std::string>> frames_;
  std::map<fs::path, std::vector<HeapWalk>> walks_;
};

}  // namespace

std::unique_ptr<RuntimeProfile> make_script_profile(const ScriptProfiler& profiler,
                                                    const ProfileSetting& setting) {
  return std::make_unique<ScriptProfile>(profiler, setting);
}

}  // namespace heapsoak::runtimes
