#pragma once

#include <set>

#include "traffic/recording.hpp"
#include "traffic/script.hpp"

// Which requests belong together. A request that is replayed without the one that undoes it looks like a
// leak.
namespace heapsoak::traffic {

struct Excerpt {
  std::vector<std::size_t> requests;  // in order
  std::vector<std::size_t> leads;     // those of them whose stories are sure to be whole
};

// About so many requests from all over the recording, with some of every step and all that belong to them.
Excerpt excerpt_of(const Recording& recording, std::size_t size);

// The request, with the nearest of its own step and of those steps, before and after it. In order.
std::vector<std::size_t> surroundings_of(const Recording& recording, std::size_t request,
                                         const std::set<std::size_t>& steps);

// Each step comes soon after the one whose values it uses.
std::vector<std::size_t> steps_by_story(const Recording& recording);

// The other steps that are the last to use a value with which this one has begun, the most frequent first.
std::vector<std::size_t> enders_of(const Recording& recording, std::size_t step);

// The requests whose replies had the tokens that the move sends.
std::set<std::size_t> givers_of(const Recording& recording, const Move& move);

}  // namespace heapsoak::traffic
