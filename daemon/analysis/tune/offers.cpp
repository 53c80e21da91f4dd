#include "analysis/tune/offers.hpp"

#include <fmt/format.h>

#include "allocators/list.hpp"
#include "base/text.hpp"
#include "config/allocator_settings.hpp"

namespace heapsoak::tune {

Offer make_offer(const Candidate& plain, Goal goal, const CellResult& evidence, double purge_every_seconds,
                 const TakesEffect& takes_effect) {
  Offer offer{plain, {}};
  const KnownAllocator* kind = find_known_allocator(plain.kind);
  if (kind == nullptr) return offer;
  const std::vector<GivenSetting> given = settings_in(plain.allocator.env, syntax_of(plain.allocator, *kind));
  for (const Knob& knob : kind->knobs) {
    const Sign sign = sign_of(knob.symptom, evidence);
    // Another allocator may keep free memory where the baseline keeps none.
    if (sign == Sign::absent && knob.symptom != Symptom::free_memory) continue;
    for (const std::string_view value : goal != Goal::time
                                            ? std::span<const std::string_view>(knob.to_save_memory)
                                            : std::span(&knob.to_save_time, 1)) {
      const Choice choice{std::string(knob.name), std::string(value), sign == Sign::present};
      const bool is_set = std::ranges::any_of(
          given, [&](const GivenSetting& each) { return each.name == knob.name && each.value == value; });
      if (!value.empty() && !is_set && takes_effect(with_choice(plain, choice), choice))
        offer.choices.push_back(choice);
    }
  }
  if (const Sign sign = sign_of(Symptom::free_memory, evidence);
      goal != Goal::time && sign != Sign::absent && !plain.allocator.is_built_in())
    // The soak's own purge has shown that it helps, or else it is the last resort.
    offer.choices.insert(
        sign == Sign::present ? offer.choices.begin() : offer.choices.end(),
        {std::string(purge_choice), fmt::format("{}", purge_every_seconds), sign == Sign::present});
  std::ranges::stable_partition(offer.choices, &Choice::is_indicated);
  return offer;
}

Candidate with_choice(Candidate candidate, const Choice& choice) {
  if (choice.name == purge_choice) {
    candidate.purge_every_seconds = std::stod(choice.value);
    return candidate;
  }
  candidate.choices[choice.name] = choice.value;
  put_setting(candidate.allocator.env, syntax_of(candidate.allocator, *find_known_allocator(candidate.kind)),
              choice.name, choice.value);
  return candidate;
}

std::vector<Candidate> each_without_one(const Candidate& candidate, const Candidate& plain) {
  std::vector<Candidate> simpler;
  if (candidate.purge_every_seconds) simpler.emplace_back(candidate).purge_every_seconds.reset();
  for (const auto& left_out : candidate.choices) {
    Candidate& rest = simpler.emplace_back(plain);
    rest.purge_every_seconds = candidate.purge_every_seconds;
    for (const auto& [name, value] : candidate.choices) {
      if (name != left_out.first) rest = with_choice(rest, {name, value});
    }
  }
  return simpler;
}

std::string describe(const Candidate& candidate) {
  std::vector<std::string> changes;
  changes.reserve(candidate.changes());
  for (const auto& [name, value] : candidate.choices) changes.push_back(fmt::format("{}={}", name, value));
  if (candidate.purge_every_seconds)
    changes.push_back(fmt::format("a purge every {} s", *candidate.purge_every_seconds));
  if (changes.empty()) return candidate.allocator.name;
  const std::string last = changes.back();
  changes.pop_back();
  return fmt::format("{} with {}{}{}", candidate.allocator.name, join(changes, ", "),
                     changes.empty() ? "" : " and ", last);
}

}  // namespace heapsoak::tune
