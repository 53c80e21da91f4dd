#include "traffic/protocols/routes.hpp"

#include <map>

namespace heapsoak::traffic {
namespace {

constexpr std::size_t fewest_rare_siblings = 8;
constexpr std::size_t most_named_siblings = 500;

bool looks_like_id(std::string_view segment) {
  const auto has_only = [&](std::string_view letters) {
    return segment.find_first_not_of(letters) == std::string_view::npos;
  };
  const auto digits = std::ranges::count_if(segment, [](char each) { return each >= '0' && each <= '9'; });
  return digits > 0 &&
         (has_only("0123456789-") || (segment.size() >= 8 && has_only("0123456789abcdefABCDEF-")) ||
          digits >= 6 || (segment.size() >= 20 && digits >= 2));
}

// How often each segment follows one beginning.
struct Siblings {
  std::map<std::string_view, std::size_t> counts;
  std::size_t requests = 0;
  std::size_t seen_once = 0;

  void add(std::string_view segment) {
    ++requests;
    const std::size_t count = ++counts[segment];
    if (count == 1) ++seen_once;
    if (count == 2) --seen_once;
  }
  bool is_id(std::string_view segment) const {
    const bool are_rare = seen_once >= fewest_rare_siblings && 2 * seen_once >= counts.size();
    // One that is far more common than the others is a route beside the ids, as /users/me is.
    const bool stands_out = counts.at(segment) >= 5 && counts.at(segment) * counts.size() > 4 * requests;
    return (are_rare || counts.size() > most_named_siblings) && !stands_out;
  }
};

}  // namespace

std::vector<std::string> name_routes(std::span<const std::vector<Part>* const> requests) {
  std::vector<std::string> routes(requests.size());
  for (std::size_t depth = 1, deeper = 1; deeper > 0; ++depth) {
    const auto segment_of = [&](std::size_t request) {
      const std::vector<Part>& parts = *requests[request];
      return depth < parts.size() && parts[depth].role == Part::Role::segment ? &parts[depth].text : nullptr;
    };
    std::vector<std::size_t> open;
    std::map<std::string, Siblings> by_beginning;
    for (std::size_t request = 0; request < requests.size(); ++request) {
      if (segment_of(request) == nullptr) continue;
      open.push_back(request);
      if (!looks_like_id(*segment_of(request))) by_beginning[routes[request]].add(*segment_of(request));
    }
    for (const std::size_t request : open) {
      const std::string& segment = *segment_of(request);
      const bool is_id =
          looks_like_id(segment) || (!segment.empty() && by_beginning[routes[request]].is_id(segment));
      routes[request] += (depth > 1 ? "/" : "") + (is_id ? "{id}" : segment);
    }
    deeper = open.size();
  }
  for (std::size_t request = 0; request < requests.size(); ++request)
    routes[request].insert(0, requests[request]->front().text + ' ');
  return routes;
}

}  // namespace heapsoak::traffic
