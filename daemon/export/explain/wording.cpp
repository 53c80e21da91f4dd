#include "export/explain/wording.hpp"

#include <fmt/format.h>

#include "analysis/frames.hpp"
#include "export/wording.hpp"

namespace heapsoak::explain {
namespace {

using wording::bytes;

std::vector<std::vector<std::string>> all_sites(const Explanation& explanation) {
  std::vector<std::vector<std::string>> sites = explanation.pictured_sites;
  for (const Pin& pin : explanation.pins) sites.push_back(pin.frames);
  for (const Hole& hole : explanation.holes) sites.push_back(hole.frames);
  return sites;
}

std::string summary_of(const Leak& leak) {
  std::string text = fmt::format("It grew by {}, to {}.", bytes(leak.growth_bytes), bytes(leak.live_bytes));
  const std::int64_t lost = leak.lost_bytes.value_or(0);
  if (lost > 0)
    text += fmt::format(" {} is lost: nothing in use points to it.",
                        lost == leak.live_bytes ? "All of it" : bytes(lost));
  if (leak.lost_bytes && lost == 0) text += " None of it is lost.";
  return leak.held_by.empty()
             ? text
             : fmt::format("{} {} held by {}.", text,
                           lost > 0 && 10 * lost < 9 * leak.live_bytes ? "The rest is" : "It is",
                           leak.held_by);
}

std::string outcome_of(const Pin& pin, const std::string& blocks) {
  if (!pin.saved_bytes()) return "It was not tested.";
  if (pin.is_undecided)
    return fmt::format("Keeping {} apart took {} to {}, but the runs were too few or too uneven to tell.",
                       blocks, bytes(pin.usual_bytes), bytes(pin.apart_bytes));
  return fmt::format("Keeping {} apart {} {} to {}{}.", blocks, pin.confirmed ? "took" : "only took",
                     bytes(pin.usual_bytes), bytes(pin.apart_bytes),
                     pin.confirmed ? "" : ", so it is not confirmed");
}

std::string waste_sentence(const Explanation& explanation) {
  std::string text =
      fmt::format("The allocator holds {} beyond the live blocks.", bytes(explanation.waste_bytes));
  if (!explanation.purgeable_bytes) return text;
  return fmt::format("{} A purge gave back {} of it, and left {}.", text, bytes(explanation.purgeable_bytes),
                     bytes(*explanation.waste_bytes - *explanation.purgeable_bytes));
}

bool allocator_keeps_it_anyway(const Explanation& explanation) {
  const bool is_tested = explanation.pins.empty() ? !explanation.holes.empty()
                                                  : static_cast<bool>(explanation.pins.front().saved_bytes());
  return is_tested && std::ranges::none_of(explanation.pins, &Pin::confirmed) &&
         std::ranges::none_of(explanation.pins, &Pin::is_undecided);
}

std::string what_is_lost(const Explanation& explanation) {
  if (!explanation.lost_bytes) return "";
  return *explanation.lost_bytes == 0
             ? " None was lost."
             : fmt::format(" Nothing in use pointed to {} of that.", bytes(explanation.lost_bytes));
}

}  // namespace

std::string label_of(const std::vector<std::string>& frames,
                     const std::vector<std::vector<std::string>>& others) {
  const auto is_shared = [&](std::size_t depth) {
    return std::ranges::any_of(others, [&](const std::vector<std::string>& other) {
      return other != frames && other.size() > depth &&
             std::equal(frames.begin(), frames.begin() + static_cast<std::ptrdiff_t>(depth) + 1,
                        other.begin());
    });
  };
  const std::size_t first = frames.empty() ? 0 : &first_own_frame(frames) - frames.data();
  std::size_t depth = first;
  while (depth + 1 < frames.size() && is_shared(depth)) ++depth;
  return frames.empty()   ? ""
         : depth == first ? frames[first]
                          : fmt::format("{} from {}", frames[first], frames[depth]);
}

void add_suspects(const Explanation& explanation, doc::Blocks& blocks) {
  const auto add = [&](const std::string& heading, const auto& suspects, const auto& summary) {
    constexpr std::size_t most_printed = 3;
    doc::Blocks stacks;
    for (const auto& suspect : suspects) {
      const std::size_t rank = stacks.size() + 1;
      stacks.emplace_back(
          doc::Stack{fmt::format("{}. {}", rank, summary(suspect)), suspect.frames, rank == 1, 8},
          rank <= most_printed ? doc::everywhere : doc::files);
    }
    if (!stacks.empty()) blocks.emplace_back(doc::Section{.title = heading, .blocks = stacks});
  };
  const bool has_waste = !explanation.pins.empty() || !explanation.holes.empty();
  const std::string waste = has_waste ? waste_sentence(explanation) + " " : "";
  add("Where memory grows, or is lost", explanation.leaks, summary_of);
  add(waste + "These blocks lie just above empty memory", explanation.pins, [](const Pin& pin) {
    return fmt::format("{} of blocks, {} old on average, {} {}. {}", bytes(pin.live_bytes),
                       format_seconds(pin.mean_age_seconds), pin.confirmed ? "pin" : "lie above",
                       bytes(pin.pinned_bytes), outcome_of(pin, "them"));
  });
  add((explanation.pins.empty() ? waste : "") + "The empty memory was last used by blocks from",
      explanation.holes, [](const Hole& hole) { return fmt::format("{} of it.", bytes(hole.bytes)); });
}

std::string headline_of(const Explanation& explanation, const CellResult* cell) {
  const bool passes = cell != nullptr && cell->verdict == Verdict::pass;
  const bool has_pin = !explanation.pins.empty() && explanation.pins.front().confirmed;
  const bool leak_matters_more =
      !explanation.leaks.empty() &&
      (!has_pin || explanation.leaks.front().growth_bytes > *explanation.pins.front().saved_bytes());
  if (leak_matters_more) {
    const Leak& leak = explanation.leaks.front();
    const std::string site = label_of(leak.frames, all_sites(explanation));
    const char* lead = passes ? "No growth counts against it. " : "";
    if (2 * leak.lost_bytes.value_or(0) > leak.live_bytes)
      return fmt::format("{}{} that {} has allocated is lost.", lead, bytes(leak.lost_bytes), site);
    return fmt::format("{}What {} has allocated grew by {}.", lead, site, bytes(leak.growth_bytes));
  }
  if (has_pin)
    return outcome_of(explanation.pins.front(),
                      "the blocks of " + label_of(explanation.pins.front().frames, all_sites(explanation)));
  if (allocator_keeps_it_anyway(explanation) && !explanation.pins.empty() && !explanation.holes.empty() &&
      explanation.pins.front().frames == explanation.holes.front().frames) {
    return fmt::format(
        "The few blocks of {} that live on lie among its many that were freed, so keeping that site apart cannot free the {}.",
        label_of(explanation.pins.front().frames, all_sites(explanation)), bytes(explanation.waste_bytes));
  }
  if (allocator_keeps_it_anyway(explanation))
    return fmt::format("No one site is to blame: {} would keep the {} anyway.", explanation.allocator,
                       bytes(explanation.waste_bytes));
  if (explanation.is_interrupted) return "It was interrupted before anything was shown.";
  if (std::ranges::any_of(explanation.pins, &Pin::is_undecided))
    return "Who pins the memory is not known: the runs were too few or too uneven. Give it a longer --duration.";
  if (!explanation.pins.empty())
    return "There was no time to test who pins the memory. Give it a longer --duration.";
  if (cell != nullptr && cell->verdict == Verdict::fail) {
    const Finding& failure = *std::ranges::find(cell->findings, false, &Finding::allowed);
    if (failure.sites && !failure.sites->empty())
      return fmt::format("Its {} is from {}.", name_of(failure.kind),
                         label_of(failure.sites->front().frames, {}));
    return fmt::format("No site could be named for its {}.", name_of(failure.kind));
  }
  if (!explanation.has_looked() || explanation.failure) return "No site could be named.";
  return passes ? "There is nothing to blame: no site grows, loses blocks or pins memory."
                : "So far there is nothing to blame, but the soak is inconclusive.";
}

std::vector<std::string> remarks_on(const Explanation& explanation) {
  std::vector<std::string> remarks = explanation.notes;
  if (explanation.live_blocks) {
    remarks.push_back(fmt::format(
        "At the end of a census of {} there {} {}, of {}.{}", format_seconds(explanation.seconds),
        *explanation.live_blocks == 1 ? "was" : "were", format_count(*explanation.live_blocks, "live block"),
        bytes(explanation.live_bytes), what_is_lost(explanation)));
  }
  return remarks;
}

}  // namespace heapsoak::explain
