#include "traffic/slots.hpp"

namespace heapsoak::traffic {
namespace {

bool is_taken(const Part& part, std::size_t place, std::size_t length) {
  return std::ranges::any_of(part.uses, [&](const Part::Use& use) {
    return use.place < place + length && place < use.place + use.length;
  });
}

}  // namespace

std::vector<std::string_view> runs_in(std::string_view text, bool (*accepts)(char), std::size_t most) {
  std::vector<std::string_view> runs;
  for (std::size_t at = 0; at < text.size() && runs.size() < most; ++at) {
    const std::size_t begin = at;
    while (at < text.size() && accepts(text[at])) ++at;
    if (at > begin) runs.push_back(text.substr(begin, at - begin));
  }
  return runs;
}

std::vector<Slot> slots_of(const Recording& recording, const FindWords& find_words) {
  // By step, name, place among the parts that have no name, and word.
  std::map<std::tuple<std::size_t, std::string_view, std::size_t, std::size_t>, Slot> by_place;
  for (std::size_t request = 0; request < recording.requests.size(); ++request) {
    const std::vector<Part>& parts = recording.requests[request].parts;
    for (std::size_t index = 0; index < parts.size(); ++index) {
      const Part& part = parts[index];
      const std::size_t rank = part.name.empty() && part.role != Part::Role::body ? index : 0;
      for (std::size_t number = 0; const std::string_view word : find_words(part)) {
        const auto place = static_cast<std::size_t>(word.data() - part.text.data());
        if (!is_taken(part, place, word.size()))
          by_place[{recording.requests[request].step, part.name, rank, number}].push_back(
              {request, index, place, word});
        ++number;
      }
    }
  }
  std::vector<Slot> slots;
  slots.reserve(by_place.size());
  for (auto& entry : by_place) slots.push_back(std::move(entry.second));
  return slots;
}

void mark_use(Recording& recording, const Occurrence& occurrence, std::size_t variable) {
  Part& part = recording.requests[occurrence.request].parts[occurrence.part];
  if (is_taken(part, occurrence.place, occurrence.text.size())) return;
  part.uses.insert(std::ranges::upper_bound(part.uses, occurrence.place, {}, &Part::Use::place),
                   {occurrence.place, occurrence.text.size(), variable});
}

}  // namespace heapsoak::traffic
