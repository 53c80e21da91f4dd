#include "config/plan.hpp"

#include <algorithm>
#include <charconv>

#include "base/error.hpp"

namespace heapsoak {

bool WorkloadPlan::allows(const std::string& allocator, FindingKind finding) const {
  const auto lists = [&](const std::string& key) {
    return allow.contains(key) && allow.at(key).contains(finding);
  };
  // With no young copy to compare with, a command's slowdown may be the machine's.
  if (finding == FindingKind::slowdown && !has_calls()) return true;
  return finding == FindingKind::retention || lists("") || lists(allocator);
}

std::vector<const AllocatorPlan*> Plan::distinct_allocators() const {
  std::vector<const AllocatorPlan*> distinct;
  std::set<std::string_view> names;
  const auto add = [&](const std::vector<AllocatorPlan>& more) {
    for (const AllocatorPlan& allocator : more) {
      if (names.insert(allocator.name).second) distinct.push_back(&allocator);
    }
  };
  add(allocators);
  for (const WorkloadPlan& workload : workloads) {
    if (workload.builds) add(workload.builds->timed);
  }
  return distinct;
}

void Plan::keep_first_allocator(const std::function<bool(const WorkloadPlan&)>& narrows) {
  for (WorkloadPlan& workload : workloads) {
    std::vector<AllocatorPlan>& list = workload.allocators.empty() ? allocators : workload.allocators;
    if (!workload.builds && narrows(workload)) list.resize(std::min<std::size_t>(1, list.size()));
  }
  gather_allocators();
}

void Plan::gather_allocators() {
  std::vector<AllocatorPlan> all;
  for (const WorkloadPlan& workload : workloads) {
    std::ranges::copy_if(workload.allocators, std::back_inserter(all), [&](const AllocatorPlan& each) {
      return std::ranges::count(all, each.name, &AllocatorPlan::name) == 0;
    });
  }
  if (!all.empty()) allocators = std::move(all);
}

std::size_t Plan::cell_count() const {
  std::size_t cells = 0;
  for (const WorkloadPlan& workload : workloads) cells += allocators_of(workload).size();
  return cells;
}

std::string describe_length(const Plan& plan) {
  if (!plan.duration && !plan.calls) return "until stopped";
  const std::string time = plan.duration ? format_seconds(to_seconds(*plan.duration)) : "";
  if (!plan.calls) return "for " + time;
  return fmt::format("for {} each{}{}", format_count(*plan.calls, "call"),
                     plan.duration ? " or at most " : "", time);
}

std::int64_t parse_calls(std::string_view text) {
  const std::uint64_t calls = parse_count(text);
  if (calls == 0 || calls > 1'000'000'000'000'000'000) fail("'{}' is not between 1 and 1e18", text);
  return static_cast<std::int64_t>(calls);
}

Duration parse_run_length(std::string_view text) {
  const Duration length = parse_duration(text);
  if (length < std::chrono::milliseconds(1)) fail("'{}' is too short; the least is 1ms", text);
  return length;
}

std::uint64_t parse_memory_limit(std::string_view text) {
  const std::uint64_t bytes = parse_size(text);
  if (bytes < mib) fail("'{}' is less than 1MiB, in which no process fits; is the unit missing?", text);
  if (bytes > gib * gib) fail("'{}' is too large", text);
  return bytes;
}

Shard parse_shard(std::string_view text) {
  const std::size_t slash = text.find('/');
  if (slash == std::string_view::npos) fail("'{}' is not I/N, such as 0/4", text);
  Shard shard{parse_count(text.substr(0, slash)), parse_count(text.substr(slash + 1))};
  if (shard.count > 10'000) fail("'{}' has more than 10,000 shards", text);
  if (shard.index >= shard.count) fail("'{}' is no shard: they count from 0, so I must be below N", text);
  return shard;
}

std::optional<ListenAddress> parse_listen(std::string_view text) {
  if (text == "off") return std::nullopt;
  const std::size_t colon = text.rfind(':');
  std::string_view host = text.substr(0, colon);
  const std::string_view port = colon == std::string_view::npos ? "" : text.substr(colon + 1);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  ListenAddress address{.host = std::string(host), .asked_for = true};
  const auto [end, error] = std::from_chars(port.data(), port.data() + port.size(), address.port);
  if (host.empty() || error != std::errc() || end != port.data() + port.size()) {
    fail("'{}' is neither HOST:PORT, such as 127.0.0.1:19743, nor off", text);
  }
  return address;
}

}  // namespace heapsoak
