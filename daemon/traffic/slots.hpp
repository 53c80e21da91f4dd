#pragma once

#include <functional>
#include <map>

#include "traffic/recording.hpp"

// For finding variables: the words of requests, by where they stand.
namespace heapsoak::traffic {

struct Occurrence {
  std::size_t request = 0;
  std::size_t part = 0;
  std::size_t place = 0;
  std::string_view text;
};

// The words that stand in one place of one step, in the order of their requests.
using Slot = std::vector<Occurrence>;
using FindWords = std::function<std::vector<std::string_view>(const Part& part)>;

// Without the words that are in a variable already. They refer to the recording.
std::vector<Slot> slots_of(const Recording& recording, const FindWords& find_words);
// It does nothing where another variable stands.
void mark_use(Recording& recording, const Occurrence& occurrence, std::size_t variable);

void find_carried_values(Recording& recording, std::span<const std::string> replies);
void find_new_values(Recording& recording);

// The longest stretches of the letters that it accepts, and no more than `most`.
std::vector<std::string_view> runs_in(std::string_view text, bool (*accepts)(char), std::size_t most);

}  // namespace heapsoak::traffic
