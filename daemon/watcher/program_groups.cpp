#include "watcher/program_groups.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "runtimes/list.hpp"
#include "watcher/worker_ends.hpp"

namespace heapsoak {
namespace {

// The kernel cuts a process's name to this length.
constexpr std::size_t longest_process_name = 15;
// A process whose heap is not known may have this share of its group's memory, as a fork has at first.
constexpr double most_uncounted_share = 0.1;

bool is_listed(const std::string& word, std::initializer_list<std::string_view> list) {
  return std::ranges::find(list, word) != list.end();
}

fs::path link_of(pid_t process, const char* name) {
  std::error_code gone;
  return fs::read_symlink(fmt::format("/proc/{}/{}", process, name), gone);
}

// Its whole path. Only a file that exists is taken, since any other argument may be a secret.
std::string script_among(const std::vector<std::string>& words, const ProcessMemory& memory) {
  const pid_t process = memory.thread;
  const std::vector<std::string> extensions =
      split(runtimes::find_runtime(memory.runtime)->script_extensions, ' ');
  for (const std::string& word : words) {
    const fs::path path = word;
    std::error_code missing;
    const bool is_typed =
        path.has_extension() && std::ranges::count(extensions, path.extension().native()) > 0;
    if (is_typed &&
        fs::is_regular_file(fmt::format("/proc/{}/{}/{}", process, path.is_absolute() ? "root" : "cwd", word),
                            missing))
      return (link_of(process, "cwd") / path).lexically_normal();
  }
  return "";
}

bool asks_an_engine(const fs::path& file, const std::vector<std::string>& words) {
  return is_listed(file.filename(), {"docker", "docker-compose", "podman", "podman-remote", "nerdctl", "ctr",
                                     "crictl", "kubectl", "systemd-run", "lxc", "incus"}) &&
         (file.filename() == "systemd-run" || std::ranges::any_of(words, [](const std::string& word) {
            return is_listed(word, {"run", "exec", "start", "attach", "up", "wait", "logs"});
          }));
}

}  // namespace

std::size_t ProgramGroups::group_for(const std::string& key, std::string name) {
  const auto found = std::ranges::find(groups_, key, &Group::key);
  if (found != groups_.end()) return found - groups_.begin();
  if (groups_.size() == most_groups) return most_groups - 1;
  if (groups_.size() == most_groups - 1) name = "its other programs";
  const auto is_namesake = [&](const Group& each) {
    return each.about.name == name || each.about.name.starts_with(name + " (");
  };
  if (const auto namesakes = std::ranges::count_if(groups_, is_namesake))
    name += fmt::format(" ({})", namesakes + 1);
  groups_.push_back({key, {name}});
  return groups_.size() - 1;
}

// Nothing while it is so young that it may be a helper, or about to make an exec.
std::optional<ProgramGroups::Known> ProgramGroups::identify(const Member& member, const fs::path& file) {
  const ProcessStat& process = member.stat;
  const auto parent = known_.find(process.parent);
  const bool is_like_parent = parent != known_.end() && parent->second.file == file;
  const runtimes::KnownRuntime* runtime = runtimes::find_runtime(member.memory.runtime);
  const bool has_runtime = runtime != nullptr && !runtime->script_extensions.empty();
  if (is_like_parent && !has_runtime) return Known{process.start_ticks, file, "", parent->second.group};
  if (age_of_process(process) < shortest_life_of_worker && !is_like_parent) return std::nullopt;
  const std::string line = try_read_file(fmt::format("/proc/{}/cmdline", member.memory.thread)).value_or("");
  const std::vector<std::string> words = split(line, '\0');
  const std::string script = has_runtime ? script_among(words, member.memory) : "";
  if (is_like_parent && (script.empty() || script == parent->second.script))
    return Known{process.start_ticks, file, parent->second.script, parent->second.group};
  if (age_of_process(process) < shortest_life_of_worker) return std::nullopt;
  // The name by which it was started is better than a link's target, unless it has been cut or changed.
  const std::string file_name = file.filename();
  const bool is_well_named = file.empty() || (process.name.size() < longest_process_name &&
                                              (!has_runtime || file_name.starts_with(process.name)));
  std::string name = is_well_named ? process.name : file_name;
  if (!script.empty()) name += " " + fs::path(script).filename().string();
  const std::string key =
      (file.empty() ? process.name : file.string()) + '\0' + (has_runtime && script.empty() ? line : script);
  return Known{process.start_ticks, file, script, group_for(key, printable(name)),
               asks_an_engine(file, words)};
}

void ProgramGroups::take(std::vector<Member> members) {
  members_ = std::move(members);
  is_sampled_ = false;
  const std::map<pid_t, Known> before = std::exchange(known_, {});
  for (const Member& member : members_) {
    const fs::path file = link_of(member.memory.thread, "exe");
    const auto old = before.find(member.stat.pid);
    const bool is_same = old != before.end() && old->second.start_ticks == member.stat.start_ticks &&
                         (file.empty() || file.native().starts_with(old->second.file.native()));
    if (const std::optional<Known> known = is_same ? old->second : identify(member, file))
      known_[member.stat.pid] = *known;
  }
  const auto largest =
      std::ranges::max_element(members_, {}, [](const Member& each) { return each.memory.proportional; });
  if (largest != members_.end()) note_largest(*largest);
}

// An engine that runs in place, as podman can, has the container among its descendants.
void ProgramGroups::note_largest(const Member& largest) {
  largest_name_ = name_of(largest.stat);
  const auto known = known_.find(largest.stat.pid);
  engine_client_.clear();
  if (known == known_.end() || !known->second.is_engine_client) return;
  const fs::path own = link_of(largest.stat.pid, "ns/pid");
  if (std::ranges::all_of(members_,
                          [&](const Member& each) { return link_of(each.stat.pid, "ns/pid") == own; }))
    engine_client_ = largest_name_;
}

std::string ProgramGroups::name_of(const ProcessStat& process) const {
  const auto known = known_.find(process.pid);
  return known != known_.end() && known->second.group < most_groups - 1
             ? groups_.at(known->second.group).about.name
             : printable(process.name);
}

std::string ProgramGroups::group_name_of(pid_t pid) const {
  return groups_.size() > 1 && known_.contains(pid) ? groups_.at(known_.at(pid).group).about.name : "";
}

std::vector<protocol::GroupSample> ProgramGroups::take_samples(
    const Sample& whole, const std::function<Sample(pid_t)>& counts_of) {
  if (std::exchange(is_sampled_, true) || groups_.size() < 2) return {};
  struct Total {
    Sample sample;
    std::int64_t uncounted_bytes = 0;
    const ProcessMemory* largest = nullptr;
  };
  std::map<std::size_t, Total> sums;
  for (const Member& member : members_) {
    if (!known_.contains(member.stat.pid)) continue;
    const std::size_t number = known_.at(member.stat.pid).group;
    Total& sum = sums[number];
    const Sample counts = counts_of(member.stat.pid);
    add_process_to(sum.sample, member.memory.figures);
    add_process_to(sum.sample, counts);
    sum.sample.threads += member.stat.threads;
    sum.sample.processes += 1;
    if (!member.memory.figures.held_bytes || !counts.live_bytes)
      sum.uncounted_bytes += member.memory.proportional;
    if (sum.largest == nullptr || member.memory.proportional > sum.largest->proportional)
      sum.largest = &member.memory;
    groups_[number].peak_live_bytes =
        std::max(groups_[number].peak_live_bytes, counts.peak_live_bytes.value_or(0));
  }
  std::vector<protocol::GroupSample> samples;
  for (auto& [number, sum] : sums) {
    Group& group = groups_[number];
    Sample& sample = sum.sample;
    std::tie(sample.age, sample.time_ns, sample.running_ns) =
        std::tuple(whole.age, whole.time_ns, whole.running_ns);
    if (static_cast<double>(sum.uncounted_bytes) >
        most_uncounted_share * sample.resident_bytes.number().value_or(0))
      sample.held_bytes = sample.live_bytes = sample.lowest_live_bytes = sample.allocations = sample.frees =
          Figure();
    if (sample.live_bytes)
      sample.peak_live_bytes = group.peak_live_bytes = std::max(group.peak_live_bytes, *sample.live_bytes);
    group.about.runtime = sum.largest->runtime;
    group.about.heap_unread_because = sum.largest->heap_unread_because;
    samples.push_back({static_cast<std::int64_t>(number), sample});
  }
  return samples;
}

void ProgramGroups::describe(ProgramState& state) const {
  state.name = largest_name_;
  state.engine_client = engine_client_;
  state.groups.clear();
  if (groups_.size() > 1) std::ranges::transform(groups_, std::back_inserter(state.groups), &Group::about);
}

}  // namespace heapsoak
