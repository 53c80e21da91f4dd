#include "store/run_history.hpp"

#include <cstring>
#include <sstream>

#include "base/error.hpp"
#include "base/median.hpp"
#include "config/masking.hpp"
#include "store/night_store.hpp"
#include "store/run_reader.hpp"

namespace heapsoak::gate {
namespace {

// Neither is hidden, since CI artifacts leave hidden files out.
constexpr const char* history_marker = "history.txt";
// It holds a serial number, and the name of the history's newest run at the time.
constexpr const char* acceptance_marker = "accepted";
constexpr std::size_t nights_for_wander = 10;

// Names are times, with a number after those of the same second.
bool is_older(const std::string& name, const std::string& other) {
  return ::strverscmp(name.c_str(), other.c_str()) < 0;
}

}  // namespace

bool RunHistory::is_history(const fs::path& folder) {
  std::error_code missing;
  return fs::exists(folder / history_marker, missing);
}

void RunHistory::mark_as_history(const fs::path& folder) {
  if (!is_history(folder))
    replace_file(folder / history_marker, "This folder is a history of heapsoak runs.\n");
}

RunHistory::RunHistory(const fs::path& folder, const fs::path& left_out) {
  std::error_code error;
  for (const fs::directory_entry& each : fs::directory_iterator(folder, error)) {
    std::error_code missing;
    if (!each.is_symlink() && holds_run(each) && !fs::equivalent(each, left_out, missing))
      entries_.push_back({each});
  }
  if (error && error != std::errc::no_such_file_or_directory)
    fail("cannot read the history {}: {}", folder.string(), error.message());
  std::ranges::sort(entries_, is_older, [](const Entry& each) { return each.folder.filename().string(); });
  std::vector<std::tuple<std::string, std::int64_t, const Entry*>> order;
  std::set<std::pair<std::string, std::string>> known_cells;
  for (Entry& entry : entries_) {
    try {
      entry.night = read_night(entry.folder);
    } catch (const Error& problem) {
      problems_.emplace_back(problem.what());
    }
    std::int64_t serial = 0;
    std::string place = entry.folder.filename();
    if (const auto text = try_read_file(entry.folder / acceptance_marker)) {
      std::getline(std::istringstream(*text) >> serial >> std::ws, place);
      entry.is_accepted = true;
      acceptances_ = std::max(acceptances_, serial);
    }
    if (!entry.night || (!entry.is_accepted && entry.night->verdict != "pass")) continue;
    if (entry.night->needs_acceptance && !entry.is_accepted) entry.only_cells.emplace();
    for (const NightPoint& point : entry.night->cells) {
      const bool is_first = point.has_figures && known_cells.emplace(point.workload, point.allocator).second;
      if (is_first && entry.only_cells) entry.only_cells->emplace(point.workload, point.allocator);
    }
    if (!entry.only_cells || !entry.only_cells->empty()) order.emplace_back(place, serial, &entry);
  }
  std::ranges::stable_sort(order, [](const auto& first, const auto& second) {
    return std::get<0>(first) != std::get<0>(second) ? is_older(std::get<0>(second), std::get<0>(first))
                                                     : std::get<1>(first) > std::get<1>(second);
  });
  for (const auto& each : order) baselines_.push_back(std::get<2>(each));
}

RunHistory::Line RunHistory::line_of(const std::string& workload, const std::string& allocator) const {
  Line line;
  const NightPoint* later = nullptr;
  std::vector<double> steps;
  for (const Entry* entry : baselines_) {
    const NightPoint* point = find_cell(entry->night->cells, workload, allocator);
    if (point == nullptr || !point->has_figures) continue;
    if (entry->only_cells && !entry->only_cells->contains({workload, allocator})) continue;
    if (later == nullptr) line.latest = entry;
    if (later == nullptr || are_comparable_terms(point->terms, later->terms)) {
      line.anchor = entry;
      if (later != nullptr && point->resident_bytes && later->resident_bytes &&
          steps.size() < nights_for_wander)
        steps.push_back(*later->resident_bytes.number() - *point->resident_bytes.number());
      if (point->resident_bytes &&
          point->allocations_per_second > line.busiest_night.value_or(BusiestNight{}).allocations_per_second)
        line.busiest_night = {*point->allocations_per_second, *point->resident_bytes.number()};
      later = point;
    }
    if (entry->is_accepted) break;
  }
  // Steps that all go one way are creep, and no excuse for it.
  const double drift = median_of(steps).value_or(0);
  for (double& step : steps) step = std::abs(step - drift);
  if (steps.size() >= 3) line.nightly_wander = *median_of(steps);
  return line;
}

void RunHistory::accept(const fs::path& run) const {
  replace_file(run / acceptance_marker,
               fmt::format("{} {}\n", acceptances_ + 1, entries_.back().folder.filename().string()));
}

}  // namespace heapsoak::gate
