#include "traffic/stories.hpp"

#include <map>
#include <numeric>

namespace heapsoak::traffic {
namespace {

constexpr std::size_t longest_session = 200;
// Of a longer connection, these may log in or choose a database.
constexpr std::size_t opening_requests = 3;
constexpr std::size_t windows = 4;
constexpr std::size_t fewest_of_each_step = 3;
// What began later may have been cut off by the recording's end.
constexpr double share_with_whole_stories = 0.8;
constexpr std::size_t furthest_neighbour = 2000;

class Gathering {
 public:
  explicit Gathering(const Recording& recording)
      : recording_(recording), is_in_(recording.requests.size()), of_step_(recording.steps.size()) {}

  void add_story_of(std::size_t first) {
    for (std::vector<std::size_t> open{first}; !open.empty();) {
      const std::size_t place = open.back();
      open.pop_back();
      if (is_in_[place]) continue;
      is_in_[place] = true;
      const Request& request = recording_.requests[place];
      ++of_step_[request.step];
      ++size_;
      const std::vector<std::size_t>& session = recording_.connections[request.connection];
      open.insert(open.end(), session.begin(),
                  session.size() <= longest_session ? session.end() : session.begin() + opening_requests);
      for (const std::size_t number : request.variables) {
        const Variable& variable = recording_.variables[number];
        open.insert(open.end(), variable.requests.begin(),
                    variable.is_of_one_story() ? variable.requests.end() : variable.requests.begin() + 1);
      }
    }
  }

  bool has(std::size_t request) const { return is_in_[request]; }
  std::size_t count_of(std::size_t step) const { return of_step_[step]; }
  std::size_t size() const { return size_; }

 private:
  const Recording& recording_;
  std::vector<bool> is_in_;
  std::vector<std::size_t> of_step_;
  std::size_t size_ = 0;
};

// The last of that step before the request, and the first after it, among `others`.
std::array<std::optional<std::size_t>, 2> neighbours_in(const Recording& recording,
                                                        std::span<const std::size_t> others,
                                                        std::size_t request, std::size_t step) {
  std::array<std::optional<std::size_t>, 2> found;
  const auto own = static_cast<std::size_t>(std::ranges::lower_bound(others, request) - others.begin());
  const auto is_of_step = [&](std::size_t place) {
    return others[place] != request && recording.requests[others[place]].step == step;
  };
  for (std::size_t distance = 0; distance < furthest_neighbour && distance < others.size(); ++distance) {
    if (!found[0] && distance < own && is_of_step(own - distance - 1)) found[0] = others[own - distance - 1];
    if (!found[1] && own + distance < others.size() && is_of_step(own + distance))
      found[1] = others[own + distance];
  }
  for (std::size_t place = 0; !found[0] && place < std::min(own, opening_requests); ++place) {
    if (is_of_step(place)) found[0] = others[place];
  }
  return found;
}

std::optional<std::size_t> first_step_that_recurs(const Recording& recording, std::size_t from) {
  const auto near = std::span(recording.requests)
                        .subspan(from, std::min(longest_session, recording.requests.size() - from));
  const auto first = std::ranges::find_if(
      near, [&](const Request& each) { return std::ranges::count(near, each.step, &Request::step) > 1; });
  return first == near.end() ? std::nullopt : std::optional(first->step);
}

}  // namespace

Excerpt excerpt_of(const Recording& recording, std::size_t size) {
  const std::size_t count = recording.requests.size();
  const auto whole = static_cast<std::size_t>(share_with_whole_stories * static_cast<double>(count));
  Gathering gathering(recording);
  for (std::size_t window = 0; window < windows; ++window) {
    const std::size_t end = (window + 1) * whole / windows;
    std::size_t place = window * whole / windows;
    const std::optional<std::size_t> first = first_step_that_recurs(recording, place);
    for (; place < end && gathering.size() < (window + 1) * size / windows; ++place)
      gathering.add_story_of(place);
    // A load that goes in a circle is left where it was entered, so that what it puts in it also takes out.
    for (std::size_t more = 0;
         more < longest_session && place < count && first && recording.requests[place].step != first; ++more)
      gathering.add_story_of(place++);
  }
  for (std::size_t place = 0; place < count; ++place) {
    if (gathering.count_of(recording.requests[place].step) < (place < whole ? fewest_of_each_step : 1))
      gathering.add_story_of(place);
  }
  Excerpt excerpt;
  std::set<std::size_t> steps_with_lead;
  for (std::size_t place = 0; place < count; ++place) {
    if (!gathering.has(place)) continue;
    excerpt.requests.push_back(place);
    if (steps_with_lead.insert(recording.requests[place].step).second || place < whole)
      excerpt.leads.push_back(place);
  }
  return excerpt;
}

std::vector<std::size_t> surroundings_of(const Recording& recording, std::size_t request,
                                         const std::set<std::size_t>& steps) {
  const Request& own = recording.requests[request];
  const std::vector<std::size_t>& session = recording.connections[own.connection];
  std::set<std::size_t> chosen{request};
  const auto take = [&](const auto& neighbours) {
    for (const std::optional<std::size_t> each : neighbours) chosen.insert(each.value_or(request));
    return neighbours[0] || neighbours[1];
  };
  if (steps.contains(own.step))
    chosen.insert(neighbours_in(recording, session, request, own.step)[0].value_or(request));
  std::vector<std::size_t> all;
  for (const std::size_t step : steps) {
    bool is_found = step == own.step;
    // The value that is shared least ties best.
    std::vector<std::size_t> variables = own.variables;
    std::ranges::sort(variables, {},
                      [&](std::size_t each) { return recording.variables[each].requests.size(); });
    for (const std::size_t variable : variables)
      is_found =
          is_found || take(neighbours_in(recording, recording.variables[variable].requests, request, step));
    if (is_found || take(neighbours_in(recording, session, request, step))) continue;
    all.resize(recording.requests.size());
    std::iota(all.begin(), all.end(), 0);
    take(neighbours_in(recording, all, request, step));
  }
  // Those that give them their values.
  for (const std::size_t place : std::set(chosen)) {
    for (const std::size_t number : recording.requests[place].variables) {
      const Variable& variable = recording.variables[number];
      if (variable.sort == Variable::Sort::carried &&
          steps.contains(recording.requests[variable.producer].step))
        chosen.insert(variable.producer);
    }
  }
  return {chosen.begin(), chosen.end()};
}

std::vector<std::size_t> steps_by_story(const Recording& recording) {
  // Steps are numbered as they first came.
  std::map<std::size_t, std::size_t> leader_of;
  for (const Request& request : recording.requests) {
    std::size_t leader = request.variables.empty() ? request.step : 0;
    for (const std::size_t variable : request.variables)
      leader = std::max(leader, recording.requests[recording.variables[variable].requests.front()].step);
    leader_of.try_emplace(request.step, leader);
  }
  std::vector<std::size_t> steps(recording.steps.size());
  std::iota(steps.begin(), steps.end(), 0);
  std::ranges::stable_sort(steps, {}, [&](std::size_t step) { return leader_of.at(step); });
  return steps;
}

std::vector<std::size_t> enders_of(const Recording& recording, std::size_t step) {
  std::map<std::size_t, std::size_t> times;
  std::vector<std::size_t> enders;
  for (const Variable& variable : recording.variables) {
    if (variable.requests.empty() || recording.requests[variable.requests.front()].step != step) continue;
    const std::size_t last = recording.requests[variable.requests.back()].step;
    if (last != step && times[last]++ == 0) enders.push_back(last);
  }
  std::ranges::stable_sort(enders, std::greater(), [&](std::size_t each) { return times[each]; });
  return enders;
}

std::set<std::size_t> givers_of(const Recording& recording, const Move& move) {
  std::set<std::size_t> givers;
  for (std::size_t index = 0; const Part& part : recording.requests[move.item].parts) {
    if (move.dropped.contains(index++)) continue;
    for (const Part::Use& use : part.uses) {
      const Variable& variable = recording.variables[use.variable];
      if (variable.may_be_token()) givers.insert(variable.producer);
    }
  }
  return givers;
}

}  // namespace heapsoak::traffic
