// The rules about growth that the course of a cell's own samples cannot show.
#include <fmt/core.h>

#include "analysis/frames.hpp"
#include "analysis/isolated.hpp"
#include "analysis/verdict/cases.hpp"

namespace heapsoak::rules {

// Replacing them bounds what they can leak, so this fails nothing.
void recycled_workers(TrendCase& it) {
  const std::optional<ProgramState>& program = it.cell.process.state.program;
  if (!program || !program->recycling) return;
  const Recycling& workers = *program->recycling;
  it.process = workers.name;
  const Measurement lives = share_of_lives(workers.leaking_lives, workers.lives);
  if (lives.measured < lives.threshold) {
    it.pass(lives);
  } else if (const auto leak = std::ranges::find(it.trends.findings, FindingKind::leak, &Finding::kind);
             leak != it.trends.findings.end()) {
    it.decide(Outcome::note, lives);
    if (!workers.sites.empty() && leak->process == workers.name) leak->sites = workers.sites;
  } else {
    const auto count = static_cast<double>(workers.leaking_lives);
    it.fail(
        {.kind = FindingKind::leak,
         .message = fmt::format(
             "{} of {} {} workers kept growing until they ended: by {} each in the last {} of their lives. "
             "That fails nothing while they are replaced in time.",
             format_count(workers.leaking_lives), format_count(workers.lives), workers.name,
             format_bytes(static_cast<double>(workers.growth_bytes) / count),
             format_seconds(static_cast<double>(workers.growth_ms) / 1000 / count)),
         .advice = "No allocator will help. Look for blocks that a worker keeps from each request.",
         .sites = workers.sites,
         .is_advisory = true},
        lives);
  }
  it.process.clear();
}

void explained_sites(ClosingCase& it) {
  const explain::Explanation* explanation = it.later.explanation;
  if (explanation == nullptr || !it.cell.run.plan->checks.trend) return;
  const Measurement lost{Unit::bytes, static_cast<double>(explanation->lately_lost_bytes),
                         threshold::lost_bytes, Part::live};
  if (lost.measured >= lost.threshold && !it.result.has(FindingKind::leak)) {
    it.fail(
        {.kind = FindingKind::leak,
         .message = fmt::format("Nothing points to {} that it allocated in the later half of a census of {}.",
                                format_bytes(*lost.measured), format_seconds(explanation->seconds)),
         .advice = "No allocator will help. Free those blocks before their last pointer goes."},
        lost);
  }
  if (lost.measured > 0 && it.result.findings.empty())
    return it.doubt(
        fmt::format("It has lately lost {}, which is too little to be sure of. A longer run will tell.",
                    format_bytes(*lost.measured)),
        lost, explanation->seconds);
  if (explanation->steady_heap_gain_bytes > 0 && !it.result.has(FindingKind::off_heap_growth)) {
    const auto gain = static_cast<double>(explanation->steady_heap_gain_bytes);
    it.fail({.kind = FindingKind::off_heap_growth,
             .message =
                 fmt::format("Its runtime's heap held more after each forced collection than after the last, "
                             "and gained {} in a profile of {}.",
                             format_bytes(gain), format_seconds(explanation->seconds)),
             .advice =
                 "No allocator will help. Let go of those objects, or give a `ceiling` if they are a cache.",
             .part = Part::runtime_heap},
            {Unit::bytes, gain, std::nullopt, Part::runtime_heap});
  }
  const explain::Leak* growing = explanation->growing_site();
  if (growing == nullptr) return explanation->has_looked() ? it.pass() : it.decide(Outcome::note);
  const Measurement growth{Unit::bytes, static_cast<double>(growing->growth_bytes)};
  const bool is_known = std::ranges::any_of(it.result.decisions, [](const Decision& each) {
    return each.rule->claim == Claim::level &&
           (each.outcome == Outcome::fail || each.outcome == Outcome::excuse) &&
           each.measurement.part != Part::files && each.measurement.part != Part::anonymous;
  });
  if (is_known || !it.result.findings.empty()) return it.decide(Outcome::note, growth);
  it.doubt(fmt::format("In the second run, what {} has allocated grew by {}, though the soak found no rise. "
                       "A longer run will tell whether that goes on.",
                       first_own_frame(growing->frames), format_bytes(*growth.measured)),
           growth, explanation->seconds);
}

void isolated_cause(ClosingCase& it) {
  const isolate::Isolation* isolation = it.later.isolation;
  if (isolation == nullptr || isolation->outcome != isolate::Outcome::isolated) return;
  const std::vector<Measurement> rises = isolate::slow_rises_of(it.result);
  if (rises.empty()) return;
  const Measurement& rise = rises.front();
  const bool is_count = rise.part >= Part::descriptors;
  it.fail({.kind = is_count                  ? FindingKind::resource_leak
                   : rise.part == Part::live ? FindingKind::leak
                                             : FindingKind::off_heap_growth,
           .message = "It rose too slowly for its soak to judge, but went on growing under the reproducer.",
           .part = is_count || rise.part == Part::live ? Part::none : rise.part,
           .resource = is_count ? rise.part : Part::none},
          {rise.unit, rise.measured, std::nullopt, rise.part});
}

}  // namespace heapsoak::rules
