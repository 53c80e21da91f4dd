#include "export/bisect/wording.hpp"

#include <fmt/format.h>

#include "analysis/bisect/strands.hpp"
#include "base/commit.hpp"
#include "base/text.hpp"
#include "export/wording.hpp"

namespace heapsoak::bisect {
namespace {

constexpr std::size_t most_listed = 8;

std::string some_of(std::vector<std::string> items) {
  if (items.size() <= most_listed) return join(items, ", ");
  const std::size_t more = items.size() - most_listed;
  items.resize(most_listed);
  return fmt::format("{} and {} more", join(items, ", "), format_count(more));
}

std::string candidates_of(const Bisection& bisection) {
  const std::vector<std::string>& all = bisection.candidates;
  if (all.size() == 1) return fmt::format("commit {}, which is not yet tested", short_id(all.front()));
  if (all.size() > most_listed)
    return fmt::format("one of {}, from {} to {}", format_count(all.size(), "commit"), short_id(all.back()),
                       short_id(all.front()));
  std::vector<std::string> ids(all.size());
  std::transform(all.rbegin(), all.rend(), ids.begin(), short_id);
  return fmt::format("one of {}: {}", format_count(all.size(), "commit"), join(ids, ", "));
}

std::string kind_name(const Fault& fault) {
  if (fault.kind == FindingKind::resource_leak) return fmt::format("leak of {}", name_of(fault.part));
  if (fault.part == Part::runtime_heap) return "growth of the runtime's heap";
  if (fault.kind == FindingKind::off_heap_growth)
    return fmt::format("growth outside the heap ({})", name_of(fault.part));
  if (fault.kind == FindingKind::memory_limit) return "rise to the memory limit";
  if (fault.is_excess()) return "rise in " + fault.measure;
  return fmt::format("{}{}", name_of(fault.kind),
                     fault.measure.empty() ? "" : fmt::format(" ({})", fault.measure));
}

std::size_t first_strand(const Bisection& bisection) {
  const auto kept = std::ranges::find(bisection.strands, false, &Strand::is_dropped);
  return kept != bisection.strands.end() ? kept - bisection.strands.begin() : 0;
}

}  // namespace

std::vector<Culprit> distinct_culprits(const Bisection& bisection) {
  std::vector<Culprit> all;
  for (const Culprit& each : bisection.culprits) {
    const auto same = std::ranges::find(all, each.commits, &Culprit::commits);
    if (same == all.end()) {
      all.push_back(each);
      continue;
    }
    same->share += each.share;
    same->jump = {same->jump.value + each.jump.value, same->jump.low + each.jump.low,
                  same->jump.high + each.jump.high};
  }
  return all;
}

std::string fault_name(const Bisection& bisection, std::size_t strand) {
  if (!bisection.fault) return "the fault";
  const Fault& fault = *bisection.fault;
  const std::vector<SiteKey>& keys = bisection.strands.at(strand).keys;
  return wording::name(fmt::format("{}'s {}{}", fault.process.empty() ? fault.workload : fault.process,
                                   kind_name(fault),
                                   keys.empty() ? "" : fmt::format(" in `{}`", keys.front().front())));
}

std::string headline_of(const Bisection& bisection) {
  const std::string fault = fault_name(bisection, first_strand(bisection));
  switch (bisection.outcome) {
    case Outcome::found: {
      const std::vector<Culprit> all = distinct_culprits(bisection);
      const Culprit& first = all.front();
      const std::size_t others = all.size() - 1;
      return fmt::format("Commit {} brought in {}: \"{}\".{}", short_id(first.commits.front()), fault,
                         wording::name(first.subject),
                         others == 0 ? ""
                                     : fmt::format(" It has {:.0f}% of the rise, which came in {} steps.",
                                                   100 * first.share, others + 1));
    }
    case Outcome::range:
      return fmt::format("Commits that cannot be judged hide which brought in {}. It is {}.", fault,
                         candidates_of(bisection));
    case Outcome::gradual:
      return fmt::format(
          "No one commit has a clear share in {}: it came bit by bit, or noise hides the step.", fault);
    case Outcome::interrupted:
    case Outcome::out_of_time:
      return fmt::format(
          "{} So far, what brought in {} is {}.",
          bisection.outcome == Outcome::interrupted ? "It was interrupted." : "The time is up.", fault,
          candidates_of(bisection));
    case Outcome::undecided:
      return fmt::format("No commit was tried, since {}.", bisection.because);
    default:
      const bool is_bads = bisection.outcome == Outcome::not_bad;
      return fmt::format("The {0} end, {1}, is not {0}: {2}.", is_bads ? "bad" : "good",
                         short_id(is_bads ? bisection.bad : bisection.good), bisection.because);
  }
}

std::string ShownUnit::text(double measure) const {
  const double size = std::abs(measure * factor);
  const std::string digits = scale == Scale::bytes     ? format_bytes(size)
                             : scale == Scale::seconds ? format_seconds(size)
                             : scale == Scale::percent ? fmt::format("{:.1f}%", size)
                                                       : format_number(size);
  return (measure < 0 ? "-" : "") + digits;
}

ShownUnit unit_of(const Fault& fault) {
  using Scale = ShownUnit::Scale;
  constexpr double milliseconds_an_hour = 3.6e6;
  if (fault.is_growth()) {
    const bool is_count = fault.part >= Part::descriptors;
    const Scale scale = is_count ? Scale::number : Scale::bytes;
    if (fault.has_calls) return {scale, 1, " a call", is_count ? "count_per_call" : "bytes_per_call"};
    return {scale, milliseconds_an_hour, " an hour", is_count ? "count_per_hour" : "bytes_per_hour"};
  }
  if (!fault.is_excess()) return {.name = "presence"};
  if (fault.is_of_time())
    return fault.kind == FindingKind::budget ? ShownUnit{Scale::seconds, 1, "", "seconds"}
                                             : ShownUnit{Scale::percent, 100, "", "percent"};
  if (!fault.measure.ends_with("_per_call")) return {Scale::bytes, 1, "", "bytes"};
  return fault.measure.ends_with("bytes_per_call") ? ShownUnit{Scale::bytes, 1, " a call", "bytes_per_call"}
                                                   : ShownUnit{Scale::number, 1, " a call", "count_per_call"};
}

std::string account_of(const Culprit& culprit, const Bisection& bisection) {
  const Fault& fault = *bisection.fault;
  const ShownUnit unit = unit_of(fault);
  const std::string turns =
      fmt::format("{} and {} ran in turns, {} times each", short_id(culprit.commits.front()),
                  short_id(culprit.before), culprit.turns);
  if (!fault.is_growth() && !fault.is_excess()) return turns + ", and only the later one has it.";
  return fmt::format("{}. The later one adds {}{} ({} to {}) to {}{}.", turns, unit.text(culprit.jump.value),
                     unit.suffix, unit.text(culprit.jump.low), unit.text(culprit.jump.high),
                     fault.is_excess() ? fault.measure : fault_name(bisection, culprit.strand),
                     distinct_culprits(bisection).size() > 1
                         ? fmt::format(": {:.0f}% of the whole rise", 100 * culprit.share)
                         : "");
}

std::vector<std::string> remarks_on(const Bisection& bisection) {
  std::vector<std::string> lines = bisection.notes;
  double found = 0;
  for (const Culprit& culprit : distinct_culprits(bisection)) {
    found += culprit.share;
    if (!culprit.ends_growth_at.empty())
      lines.push_back(fmt::format(
          "{0} also ends growth of about this size in {1}. If that is the same fault, go on with --bad {2}.",
          short_id(culprit.commits.front()), culprit.ends_growth_at, short_id(culprit.before)));
    if (culprit.near_site.size() == 1)
      lines.push_back(fmt::format(
          "Of those, only {} changes a function of the site's stack, which is a hint and no proof.",
          short_id(culprit.near_site.front())));
    if (!culprit.changed_loads.empty())
      lines.push_back(fmt::format(
          "{} also changes {}, so it may only have exposed an older fault. To find that, use a copy under another name.",
          short_id(culprit.commits.front()), some_of(culprit.changed_loads)));
  }
  double rise = 0;
  for (const Strand& strand : bisection.strands) rise += strand.is_dropped ? 0 : strand.rise();
  if (!bisection.culprits.empty() && bisection.culprits.front().jump.low > factor_of_another_size * rise)
    lines.emplace_back("That is more than the bad end has, so a later commit has taken some of it back.");
  const auto grows_elsewhere = [](const Step& each) {
    return each.answer == Answer::good && each.reading.sites && !each.reading.sites->empty();
  };
  if (bisection.culprits.empty() && bisection.is_unfinished &&
      std::ranges::any_of(bisection.steps, grows_elsewhere))
    lines.emplace_back(
        "Some good commits grow at other sites. If that is this fault before it was moved, it is older than this range.");
  if (!bisection.culprits.empty() && 1 - found > 2 * least_share)
    lines.push_back(
        fmt::format("No commit is named for {:.0f}% of the rise that the bad end had.", 100 * (1 - found)));
  if (bisection.fault && bisection.fault->is_growth() && bisection.strands.front().keys.empty())
    lines.emplace_back("It has no site, so only its kind and its size tell it from other growth.");
  if (!bisection.borrowed.empty())
    lines.push_back(fmt::format("From your tree, where a commit lacks them or you have changed them: {}.",
                                some_of(bisection.borrowed)));
  if (bisection.outcome == Outcome::not_good && bisection.build.empty())
    lines.emplace_back(
        "Nothing was built. If what it runs is made by a build, or installed, give --build 'CMD'.");
  if (bisection.outcome == Outcome::not_good && !bisection.build.empty())
    lines.emplace_back(
        "If it runs a copy that the build does not replace, such as an installed one, every commit runs alike.");
  if (bisection.outcome == Outcome::not_bad)
    lines.emplace_back("A fault may need other --allocators, or a config with a longer `duration`.");
  if (bisection.is_unfinished) lines.emplace_back("The same command with --resume goes on from here.");
  return lines;
}

}  // namespace heapsoak::bisect
