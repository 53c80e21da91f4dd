#include "runtimes/go/go_profile.hpp"

#include <fmt/core.h>

#include "base/descendants.hpp"
#include "base/units.hpp"
#include "runtimes/go/go_process.hpp"
#include "runtimes/list.hpp"
#include "runtimes/recognition.hpp"
#include "runtimes/shared/runtime_sites.hpp"

namespace heapsoak::runtimes::go {
namespace {

constexpr std::int64_t bytes_between_samples = 8 * kib;

class GoProfile : public RuntimeProfile {
 public:
  explicit GoProfile(Duration expected) : times_(expected) {}

  Variables variables(const Variables&) const override { return {}; }

  void look(pid_t first) override {
    times_.look_if_due([&](std::int64_t age_ms) { read_profiles(first, age_ms); });
  }

  void last_look(pid_t first) override { read_profiles(first, times_.age() / std::chrono::milliseconds(1)); }

  std::vector<ScoredLeak> conclude(Explanation& explanation, bool is_known_to_grow) override {
    if (!is_on_)
      explanation.notes.emplace_back(
          "Go's profile could not be turned on, so a line of Go may be missing. That needs x86-64, and a version of Go that heapsoak knows.");
    std::vector<ScoredLeak> scored;
    for (const StackGrowth& each :
         explain::telling_growth(sites_.ranking_of(SiteKind::runtime_heap), is_known_to_grow))
      scored.push_back({each.score,
                        {.frames = sites_.frames_of(each.key),
                         .growth_bytes = each.growth_bytes,
                         .live_bytes = each.live_bytes,
                         .source = "go"}});
    return scored;
  }

 private:
  // The profile is as of the last collection but one, so each look asks for the next.
  void read_profiles(pid_t first, std::int64_t age_ms) {
    RuntimeStacks stacks;
    for (const ProcessStat& each : Descendants(first).find()) {
      const std::string map = try_read_file(fmt::format("/proc/{}/maps", each.pid)).value_or("");
      const RuntimeCode code = find_runtime_code(each.pid, parse_smaps(map));
      if (code.runtime != &go_runtime) continue;
      GoProcess& gauge =
          processes_.try_emplace({each.pid, code.area.inode}, each.pid, code.area).first->second;
      const RuntimeProcess process{.pid = each.pid, .thread = each.pid, .is_ours = true};
      if (!gauge.read(process).used_bytes) continue;
      is_on_ = gauge.sample_every(each.pid, bytes_between_samples) || is_on_;
      gauge.ask_to_collect(process);
      gauge.add_stacks(each.pid, stacks);
    }
    if (!stacks.levels.empty()) sites_.add(age_ms, std::move(stacks));
  }

  LookTimes times_;
  std::map<std::pair<pid_t, ino_t>, GoProcess> processes_;
  RuntimeSites sites_;
  bool is_on_ = false;
};

}  // namespace

std::unique_ptr<RuntimeProfile> make_profile(const ProfileSetting& setting) {
  return std::make_unique<GoProfile>(setting.expected);
}

}  // namespace heapsoak::runtimes::go
