#include "analysis/bisect/standing.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/bisect/strands.hpp"

namespace heapsoak::bisect {
namespace {

// A broken commit's neighbours are often broken too, and more so those between two.
constexpr double chance_beside_a_broken_commit = 0.5;
constexpr double chance_between_broken_commits = 0.5;
constexpr std::size_t stretches_to_look_at = 5;
constexpr std::size_t shortest_unseen_stretch = 4;

}  // namespace

Standing::Standing(const Lineage& lineage, const Bisection& bisection, std::size_t strand, double share)
    : lineage_(lineage),
      bisection_(bisection),
      strand_(bisection.strands.at(strand)),
      share_(share),
      rise_(strand_.rise()) {
  for (const Culprit& culprit : bisection.culprits) {
    if (culprit.strand != static_cast<std::int64_t>(strand)) continue;
    rise_ -= culprit.jump.value;
    jumps_.emplace_back(culprit.jump,
                        lineage.with_descendants(lineage.only(lineage.place_of(culprit.commits.front()))));
  }
  for (const Step& step : bisection.steps) steps_[lineage.place_of(step.commit)].push_back(&step);
  find_suspects();
}

std::optional<Level> Standing::level_of(const Step& step) const {
  std::optional<Level> level = level_at(step.reading, strand_.keys);
  for (const auto& [jump, has_it] : jumps_) {
    if (!level || !has_it[lineage_.place_of(step.commit)]) continue;
    // A jump is the mean of several turns.
    const double error = (jump.high - jump.low) / 4;
    const double value = level->value - jump.value;
    level = {value, value - std::hypot(level->value - level->low, error),
             value + std::hypot(level->high - level->value, error)};
  }
  return level;
}

Answer Standing::answer_of(const Step& step) const {
  const Answer answer = answer_for(level_of(step), strand_.at_good, rise_, share_);
  return answer == Answer::bad || step.trouble.empty() ? answer : Answer::untestable;
}

std::vector<const Step*> Standing::steps_of(std::size_t place) const {
  if (!steps_.contains(place)) return {};
  std::vector<const Step*> steps = steps_.at(place);
  // Steps have been made longer since. The first two are the ends'.
  std::erase_if(steps, [&](const Step* each) {
    return each > &bisection_.steps[1] && each->length < bisection_.fault->step_length &&
           answer_of(*each) != Answer::bad;
  });
  const bool has_clean = std::ranges::any_of(steps, &Step::is_clean);
  if (bisection_.needs_clean_builds)
    std::erase_if(
        steps, [&](const Step* each) { return !each->is_clean && (has_clean || each->has_failed_to_build); });
  return steps;
}

std::optional<Answer> Standing::answer_of(std::size_t place) const {
  std::optional<Answer> latest;
  int bad_over_good = 0;
  for (const Step* step : steps_of(place)) {
    const Answer answer = answer_of(*step);
    bad_over_good += answer == Answer::bad ? 1 : answer == Answer::good ? -1 : 0;
    if (!latest || answer <= Answer::bad || *latest > Answer::bad) latest = answer;
  }
  return bad_over_good > 0 ? Answer::bad : bad_over_good < 0 ? Answer::good : latest;
}

Lineage::Set Standing::with_answer(Answer answer) const {
  Lineage::Set set(lineage_.size());
  for (const auto& [place, steps] : steps_) set[place] = answer_of(place) == answer;
  return set;
}

void Standing::find_suspects() {
  Lineage::Set good = with_answer(Answer::good);
  good[lineage_.good()] = true;
  const Lineage::Set bad = with_answer(Answer::bad);
  const Lineage::Set before_good = lineage_.with_ancestors(good);
  Lineage::Set cleared = before_good;
  // A branch from a commit whose fault was fixed later has that fault, and has not brought it in.
  for (const auto& [place, steps] : steps_) {
    if (!bad[place] || !before_good[place]) continue;
    const Lineage::Set heirs = lineage_.with_descendants(lineage_.only(place));
    Lineage::Set fixed = heirs;
    for (std::size_t each = 0; each < fixed.size(); ++each) fixed[each] = heirs[each] && good[each];
    fixed = lineage_.with_descendants(fixed);
    for (std::size_t each = 0; each < fixed.size(); ++each)
      cleared[each] = cleared[each] || (heirs[each] && !fixed[each]);
  }
  const auto first =
      std::ranges::find_if(steps_, [&](const auto& each) { return bad[each.first] && !cleared[each.first]; });
  if (first == steps_.end() || answer_of(lineage_.bad()) != Answer::bad) return;
  is_suspect_ = lineage_.with_ancestors(lineage_.only(first->first));
  for (std::size_t place = lineage_.size(); place-- > 0;) {
    is_suspect_[place] = is_suspect_[place] && !cleared[place];
    if (is_suspect_[place]) suspects_.push_back(place);
  }
}

double Standing::chance_of_an_answer(const std::vector<std::size_t>& line, std::size_t index) const {
  std::optional<std::size_t> below;
  std::optional<std::size_t> above;
  for (const auto& entry : steps_) {
    const auto found = std::ranges::lower_bound(line, entry.first);
    if (found == line.end() || *found != entry.first || steps_of(entry.first).empty()) continue;
    const auto other = static_cast<std::size_t>(found - line.begin());
    if (other < index) below = index - other;
    if (other > index && !above) above = other - index;
  }
  double chance = below && above ? chance_between_broken_commits : 1;
  for (const std::optional<std::size_t>& distance : {below, above})
    chance *= distance ? 1 - std::pow(chance_beside_a_broken_commit, *distance) : 1;
  return chance;
}

// The main line comes first, since its commits are the likeliest to work, and then each merged branch's tip.
std::optional<std::size_t> Standing::next() const {
  if (suspects_.empty()) return std::nullopt;
  std::vector<std::size_t> line;
  for (std::size_t place = lineage_.main_parent(suspects_.front()); is_suspect_[place];
       place = lineage_.main_parent(place))
    line.push_back(place);
  std::ranges::reverse(line);
  std::optional<std::size_t> best;
  double best_score = 0;
  Lineage::Set left = is_suspect_;
  std::size_t would_clear = 0;
  for (std::size_t index = 0; index < line.size(); ++index) {
    for (std::vector<std::size_t> open{line[index]}; !open.empty();) {
      const std::size_t place = open.back();
      open.pop_back();
      if (!left[place]) continue;
      left[place] = false;
      ++would_clear;
      std::ranges::copy(lineage_.parents(place), std::back_inserter(open));
    }
    const auto told = static_cast<double>(std::min(would_clear, suspects_.size() - would_clear));
    if (told <= best_score || answer_of(line[index])) continue;
    if (const double score = told * chance_of_an_answer(line, index); score > best_score) {
      best = line[index];
      best_score = score;
    }
  }
  if (best) return best;
  const auto untried = std::ranges::find_if(suspects_, [&](std::size_t each) { return !answer_of(each); });
  return untried != suspects_.end() ? std::optional(*untried) : std::nullopt;
}

std::size_t Standing::cleared_ancestor() const {
  std::size_t place = suspects_.front();
  while (place != lineage_.good() &&
         (is_suspect_[place] || answer_of(place).value_or(Answer::good) != Answer::good))
    place = lineage_.main_parent(place);
  return place;
}

std::optional<std::size_t> Standing::commit_near_a_fall() const {
  const auto is_too_high = [&](std::size_t place) {
    return std::ranges::any_of(steps_of(place), [&](const Step* each) {
      return level_of(*each).value_or(Level{}).low > strand_.at_good + factor_of_another_size * rise_;
    });
  };
  if (!is_too_high(suspects_.front())) return std::nullopt;
  const Lineage::Set has_it = lineage_.with_descendants(lineage_.only(suspects_.front()));
  std::vector<std::size_t> untried;
  for (std::size_t place = lineage_.bad(); has_it[place] && !is_too_high(place);
       place = lineage_.main_parent(place)) {
    if (answer_of(place) == Answer::bad) untried.clear();
    if (!answer_of(place)) untried.push_back(place);
  }
  return untried.empty() ? std::nullopt : std::optional(untried[untried.size() / 2]);
}

std::optional<std::size_t> Standing::unseen_later_commit() const {
  const Lineage::Set has_it = lineage_.with_descendants(lineage_.only(suspects_.front()));
  std::vector<std::size_t> line;
  for (std::size_t place = lineage_.bad(); place != lineage_.good(); place = lineage_.main_parent(place))
    line.push_back(place);
  const std::size_t longest = std::max(shortest_unseen_stretch, line.size() / stretches_to_look_at);
  std::size_t seen = 0;
  for (std::size_t index = 1; index <= line.size(); ++index) {
    const bool is_end = index == line.size() || !has_it[line[index]];
    if (!is_end && !answer_of(line[index])) continue;
    if (index - seen > longest) return line[(index + seen) / 2];
    if (is_end) break;
    seen = index;
  }
  return std::nullopt;
}

}  // namespace heapsoak::bisect
