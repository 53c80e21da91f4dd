#include "sites/site_tracker.hpp"

#include "base/namespaces.hpp"

#include <bit>
#include <cmath>
#include <cstring>

namespace heapsoak {
namespace {

// Stands for the stacks that found no room in their process, or could not be unwound.
constexpr std::uint64_t key_of_the_rest = 0;
constexpr std::size_t most_stacks_to_name = 100;
constexpr std::size_t most_stacks_in_profile = 500;
// Sites that grow less than this share of the first are noise beside it.
constexpr double least_share_of_first = 0.01;

std::size_t place_of_kind(std::uint64_t key) { return static_cast<std::size_t>(probe::kind_of_stack(key)); }

}  // namespace

std::vector<std::size_t> used_stack_slots(const probe::Region& region) {
  std::vector<std::size_t> slots{0};
  for (std::size_t word = 0; word < region.used_stacks.size(); ++word) {
    for (std::uint64_t bits = region.used_stacks[word]; bits != 0; bits &= bits - 1)
      slots.push_back(word * 64 + std::countr_zero(bits));
  }
  return slots;
}

void SiteTracker::look(std::int64_t age, std::span<const probe::Region* const> regions,
                       std::span<const std::string> programs) {
  std::array<StackLevels, site_kind_names.size()> levels;
  for (std::size_t index = 0; index < regions.size(); ++index) {
    const probe::Region* region = regions[index];
    for (const std::size_t slot : used_stack_slots(*region)) {
      const probe::StackTotals& totals = region->stacks[slot];
      const std::uint64_t key = totals.key;
      const std::int64_t live = totals.live_bytes;
      if (live <= 0 || (key == key_of_the_rest) != (slot == 0)) continue;
      if (!stacks_.contains(key)) {
        Stack stack = read_stack(*region, region->frames[slot]);
        // The slot may have gone to another stack meanwhile.
        if (totals.key != key) continue;
        stacks_[key] = std::move(stack);
      }
      if (index < programs.size() && !programs[index].empty()) {
        std::string& owner = owners_.try_emplace(key, programs[index]).first->second;
        if (owner != programs[index]) owner.clear();
      }
      StackLevel& level = levels[place_of_kind(key)][key];
      level = {level.live_bytes + live, level.variance + totals.variance,
               level.freed_variance + totals.freed_variance};
    }
  }
  for (std::size_t kind = 0; kind < levels.size(); ++kind) rankings_[kind].add(age, levels[kind]);
  std::erase_if(stacks_, [&](const auto& entry) {
    return !rankings_[place_of_kind(entry.first)].remembers(entry.first);
  });
  std::erase_if(owners_, [&](const auto& entry) { return !stacks_.contains(entry.first); });
  if (files_.size() > probe::Region::most_code_files)
    std::erase_if(files_, [](const auto& entry) { return entry.second.use_count() == 1; });
}

void SiteTracker::look_at_known_sites(std::int64_t age, std::span<const probe::Region* const> regions,
                                      std::span<const std::string> programs) {
  // In the order of SiteKind.
  constexpr std::array parts{Part::live, Part::descriptors, Part::anonymous, Part::shared};
  known_.begin_look(age);
  double bytes = 0;
  double weighed_bytes = 0;
  for (std::size_t index = 0; index < regions.size(); ++index) {
    const probe::Region& region = *regions[index];
    const std::string process = index < programs.size() ? programs[index] : "";
    for (const std::size_t slot : used_stack_slots(region)) {
      const probe::StackTotals& totals = region.stacks[slot];
      const std::uint64_t key = totals.key;
      const StackLevel level{totals.live_bytes, totals.variance, totals.freed_variance};
      if (level.live_bytes <= 0 || (key == key_of_the_rest) != (slot == 0)) continue;
      const probe::Frames frames = region.frames[slot];
      // The slot may have gone to another stack meanwhile.
      if (totals.key != key) continue;
      const auto name = [&] { return names_to_match(read_stack(region, frames)); };
      known_.add(key, parts.at(place_of_kind(key)), process, level, name);
      if (probe::kind_of_stack(key) >= SiteKind::anonymous_mappings)
        known_.add(key, Part::mappings, process, {std::llround(totals.live_blocks)}, name);
    }
    for (const probe::Account& account : region.open_accounts()) {
      bytes += static_cast<double>(account.requested_bytes.get());
      weighed_bytes +=
          static_cast<double>(account.requested_bytes.get()) * static_cast<double>(account.sample_interval);
    }
  }
  known_.end_look(bytes > 0 ? std::llround(weighed_bytes / bytes) : 0);
}

void SiteTracker::note_live_heap(std::span<const probe::Region* const> regions) {
  for (auto& [key, live] : live_heap_) live = {std::move(live.stack)};
  for (const probe::Region* region : regions) {
    for (const std::size_t slot : used_stack_slots(*region)) {
      const probe::StackTotals& totals = region->stacks[slot];
      const std::uint64_t key = totals.key;
      const std::int64_t bytes = totals.live_bytes;
      if (bytes <= 0 || (key == key_of_the_rest) != (slot == 0) ||
          probe::kind_of_stack(key) != SiteKind::heap)
        continue;
      const auto [live, is_new] = live_heap_.try_emplace(key);
      if (is_new) live->second.stack = read_stack(*region, region->frames[slot]);
      if (totals.key != key) continue;
      live->second.bytes += bytes;
      live->second.blocks += totals.live_blocks;
    }
  }
  std::erase_if(live_heap_, [](const auto& entry) { return entry.second.bytes == 0; });
}

HeapProfile SiteTracker::profile() const {
  std::vector<const LiveStack*> largest;
  largest.reserve(live_heap_.size());
  for (const auto& [key, live] : live_heap_) largest.push_back(&live);
  std::ranges::stable_sort(largest, std::greater(), &LiveStack::bytes);
  HeapProfile profile;
  std::map<std::string, std::int64_t> places;
  std::map<std::vector<std::int64_t>, std::pair<std::int64_t, double>> by_frames;
  for (std::size_t index = 0; index < largest.size(); ++index) {
    std::vector<std::int64_t> frames;
    for (const std::string& frame : index < most_stacks_in_profile
                                        ? name_frames(largest[index]->stack)
                                        : std::vector<std::string>{"(smaller stacks)"}) {
      const auto [place, is_new] = places.try_emplace(frame, std::ssize(places));
      if (is_new) profile.frames.push_back(frame);
      frames.push_back(place->second);
    }
    auto& [bytes, blocks] = by_frames[frames];
    bytes += largest[index]->bytes;
    blocks += largest[index]->blocks;
  }
  for (const auto& [frames, live] : by_frames)
    profile.stacks.push_back({live.first, std::max<std::int64_t>(1, std::llround(live.second)), frames});
  std::ranges::stable_sort(profile.stacks, std::greater(), &HeapProfile::Stack::bytes);
  return profile;
}

CodeStack SiteTracker::read_stack(const probe::Region& region, const probe::Frames& frames) {
  static_assert(probe::Region::most_code_files == 1 << (64 - probe::frame_library_shift));
  Stack stack;
  for (const probe::Frame frame : frames) {
    if (frame == 0) break;
    stack.push_back({names_for(region.code_files[frame >> probe::frame_library_shift]),
                     frame & probe::frame_address_mask});
  }
  return stack;
}

std::shared_ptr<CodeNames> SiteTracker::names_for(const probe::CodeFile& file) {
  std::shared_ptr<CodeNames>& names = files_[file.key];
  if (names) return names;
  std::string path(file.path.data(), ::strnlen(file.path.data(), file.path.size()));
  if (!held_copy_.empty() && is_descriptor_path(path)) path = held_copy_;
  std::error_code missing;
  const bool is_subject = fs::equivalent(path, subject_, missing) ||
                          fs::read_symlink(path, missing).native().starts_with("/memfd:");
  const std::size_t id_size = std::min<std::size_t>(file.build_id_size, file.build_id.size());
  const std::optional<FileInRoot> inside =
      root_.empty() ? std::nullopt : std::optional(FileInRoot(root_, path));
  return names = std::make_shared<CodeNames>(
             inside ? inside->path() : fs::path(path), is_subject ? subject_ : fs::path(path),
             std::string(file.build_id.begin(), file.build_id.begin() + id_size));
}

std::map<std::uint64_t, CountSite> SiteTracker::tally(const probe::Region& region) {
  std::map<std::uint64_t, CountSite> totals;
  for (const std::size_t slot : used_stack_slots(region)) {
    const probe::StackTotals& stack = region.stacks[slot];
    if (stack.live_bytes <= 0) continue;
    totals[stack.key] = {.allocations_per_call = static_cast<double>(stack.live_bytes),
                         .bytes_per_call = stack.variance,
                         .frames = name_frames(read_stack(region, region.frames[slot]))};
  }
  return totals;
}

std::vector<Site> SiteTracker::sites() {
  std::vector<Site> all;
  for (std::size_t kind = 0; kind < rankings_.size(); ++kind)
    std::ranges::move(sites_of(static_cast<SiteKind>(kind)), std::back_inserter(all));
  return all;
}

std::vector<Site> SiteTracker::sites_of(SiteKind kind) {
  std::vector<StackGrowth> growing =
      rankings_[static_cast<std::size_t>(kind)].ranked([&](std::uint64_t one, std::uint64_t other) {
        const auto is_known = [&](std::uint64_t key) {
          return stacks_.contains(key) && !stacks_.at(key).empty();
        };
        return is_known(one) && is_known(other) && stacks_.at(one).front() == stacks_.at(other).front();
      });
  growing.resize(std::min(growing.size(), most_stacks_to_name));
  // Unrolled loops, and a container's several ways to grow, give one site several stacks.
  std::vector<std::pair<double, Site>> scored;
  for (const StackGrowth& stack : growing) {
    if (!known_.entries().empty() && is_known_site(known_.entries(), names_to_match(stacks_[stack.key])))
      continue;
    std::vector<std::string> frames = name_frames(stacks_[stack.key]);
    auto same = std::ranges::find_if(scored, [&](const auto& each) { return each.second.frames == frames; });
    if (same == scored.end())
      same = scored.insert(
          same, {0, Site{.frames = std::move(frames), .kind = kind, .process = owners_[stack.key]}});
    same->first += stack.score;
    same->second.growth_bytes += stack.growth_bytes;
    same->second.live_bytes += stack.live_bytes;
    Figure& error = same->second.growth_error;
    if (kind == SiteKind::heap)
      error =
          static_cast<std::int64_t>(std::hypot(error.number().value_or(0), 2 * std::sqrt(stack.variance)));
  }
  std::ranges::stable_sort(scored, std::greater(), [](const auto& each) { return each.first; });
  std::vector<Site> sites;
  for (const auto& [score, site] : scored) {
    const bool matters =
        sites.empty() || static_cast<double>(site.growth_bytes) >=
                             least_share_of_first * static_cast<double>(sites.front().growth_bytes);
    if (matters && sites.size() < most_sites) sites.push_back(site);
  }
  return sites;
}

}  // namespace heapsoak
