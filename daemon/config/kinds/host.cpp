#include "config/kinds/host.hpp"

#include <algorithm>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "config/read_plan.hpp"

namespace heapsoak {
namespace {

// A service that keeps crashing is seen only now and then.
constexpr Duration memory_of_sightings = std::chrono::minutes(2);
constexpr std::size_t longest_service_name = 200;

const ProcessPlan& process_in(const WorkloadPlan& workload) { return *workload.as_kind<ProcessPlan>(); }

bool is_host(const WorkloadPlan& workload) {
  return workload.as_kind<ProcessPlan>() != nullptr && process_in(workload).each;
}

std::string identity_of(const FoundService& service) {
  constexpr std::array<std::string_view, 3> nouns{"unit", "container", "cgroup"};
  return fmt::format("{} {}", nouns.at(static_cast<std::size_t>(service.sort)), service.name);
}

WorkloadPlan workload_for(const WorkloadPlan& host, const FoundService& service, const std::string& name) {
  ProcessPlan process{.selector = Selector::cgroup,
                      .text = service.folder,
                      .found_by = host.name,
                      .service = identity_of(service)};
  WorkloadPlan workload = host;
  workload.name = name;
  process.resolve(workload, {});
  workload.traits = process.traits();
  workload.kind = std::move(process);
  return workload;
}

// A unit and a container can have one name, as can two users' containers.
std::string take_free_name(const FoundService& service, std::set<std::string>& taken) {
  const std::string plain = service.name.size() > longest_service_name
                                ? printable(service.name.substr(0, longest_service_name))
                                : service.name;
  std::string name = plain;
  for (int number = 2; !taken.insert(name).second; ++number) name = fmt::format("{} ({})", plain, number);
  return name;
}

}  // namespace

void set_hosts_apart(Plan& plan) {
  std::ranges::copy_if(plan.workloads, std::back_inserter(plan.hosts), is_host);
  std::erase_if(plan.workloads, is_host);
  plan.finds_services = !plan.hosts.empty();
}

Plan with_services(Plan plan) {
  set_hosts_apart(plan);
  std::ranges::move(Roster(Duration{}).call(plan).arrivals, std::back_inserter(plan.workloads));
  if (plan.finds_services && plan.workloads.empty())
    log::warn(fmt::format("No service runs yet in {}.", process_in(plan.hosts.front()).describe()));
  return plan;
}

void take_services_of(const Plan& running, Plan& plan) {
  const std::vector<std::string> names = names_of(plan.workloads);
  for (const WorkloadPlan& old : running.workloads) {
    const auto host = std::ranges::find(plan.hosts, old.traits.found_by, &WorkloadPlan::name);
    const auto old_host = std::ranges::find(running.hosts, old.traits.found_by, &WorkloadPlan::name);
    if (host == plan.hosts.end() || process_in(*host).text != process_in(*old_host).text ||
        std::ranges::count(names, old.name) > 0)
      continue;
    WorkloadPlan& kept = plan.workloads.emplace_back(*host);
    std::tie(kept.name, kept.kind, kept.traits, kept.builds) =
        std::tie(old.name, old.kind, old.traits, old.builds);
    std::get<ProcessPlan>(kept.kind).resolve(kept, {});
  }
}

bool Roster::has_stayed(const std::string& identity) {
  const Duration now = monotonic_now();
  Sighting& sighting = sightings_.try_emplace(identity, Sighting{now}).first->second;
  sighting.last = now;
  return now - sighting.first >= probation_;
}

Roster::Roll Roster::call(const Plan& plan) {
  std::set<std::string> taken;
  std::set<std::string> in_config;
  std::map<std::string, const WorkloadPlan*> by_folder;
  for (const WorkloadPlan& workload : plan.workloads) {
    taken.insert(workload.name);
    if (!workload.traits.found_by.empty()) by_folder[process_in(workload).text] = &workload;
    if (workload.traits.found_by.empty() && workload.traits.is_only_watched) in_config.insert(workload.name);
  }
  Roll roll;
  std::set<fs::path> known_folders;
  for (const auto& [folder, workload] : by_folder) known_folders.insert(folder);
  std::set<std::string> met;
  std::vector<std::pair<const WorkloadPlan*, FoundService>> strangers;
  for (const WorkloadPlan& host : plan.hosts) {
    for (FoundService& service : finders_[host.name].below(folder_of_cgroup(process_in(host).text))) {
      if (!met.insert(service.folder).second || in_config.contains(service.name)) continue;
      if (const auto known = by_folder.extract(service.folder)) {
        roll.running.insert(known.mapped()->name);
      } else {
        strangers.emplace_back(&host, std::move(service));
      }
    }
    std::ranges::move(finders_[host.name].too_brief(known_folders), std::back_inserter(roll.too_brief));
  }
  std::multimap<std::string, const WorkloadPlan*> vacant;
  for (const auto& [folder, workload] : by_folder) vacant.emplace(process_in(*workload).service, workload);
  std::ranges::stable_sort(strangers, {}, [](const auto& each) { return each.second.sort; });
  std::size_t cells = plan.cell_count();
  for (const auto& [host, service] : strangers) {
    if (const auto before = vacant.extract(identity_of(service))) {
      // Its cell keeps the allocator's name, as that of any process which is followed.
      WorkloadPlan& moved = roll.arrivals.emplace_back(*before.mapped());
      std::get<ProcessPlan>(moved.kind).text = service.folder;
      roll.running.insert(moved.name);
    } else if (!has_stayed(identity_of(service)) || processes_of_service(service.folder).empty()) {
      continue;
    } else if (++cells > most_cells) {
      ++roll.left_out;
    } else {
      roll.arrivals.push_back(workload_for(*host, service, take_free_name(service, taken)));
    }
  }
  std::erase_if(sightings_,
                [&](const auto& each) { return each.second.last < monotonic_now() - memory_of_sightings; });
  return roll;
}

}  // namespace heapsoak
