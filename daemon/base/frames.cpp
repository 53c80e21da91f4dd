#include "base/frames.hpp"

#include <algorithm>

namespace heapsoak {
namespace {

struct Origin {
  std::string_view name;  // of a library, a program or a source file
  bool is_library = false;
};

Origin origin_of(std::string_view frame) {
  std::string_view place = frame.substr(start_of_place(frame));
  if (place.starts_with('(')) place = place.substr(1, place.size() - 2);
  if (const std::size_t slash = place.find('/'); slash != std::string_view::npos)
    return {place.substr(0, slash), true};
  const std::size_t offset = place.rfind("+0x");
  if (offset == std::string_view::npos) return {place.substr(0, place.rfind(':'))};
  place = place.substr(0, offset);
  return {place, place.ends_with(".so") || place.find(".so.") != std::string_view::npos};
}

}  // namespace

std::size_t start_of_place(std::string_view frame) {
  const std::size_t found = frame.ends_with(')') ? frame.rfind(" (") : std::string_view::npos;
  return found != std::string_view::npos ? found + 1 : 0;
}

const std::string& first_own_frame(const std::vector<std::string>& frames) {
  const auto own =
      std::ranges::find_if_not(frames, [](const std::string& each) { return origin_of(each).is_library; });
  if (own != frames.end()) return *own;
  // A module without debug information looks like a library, and is the outermost.
  return *std::ranges::find(frames, origin_of(frames.back()).name,
                            [](const std::string& each) { return origin_of(each).name; });
}

std::vector<FoldedFrame> fold_frames(const std::vector<std::string>& frames, std::size_t most) {
  constexpr std::size_t shortest_folded_run = 4;
  std::vector<FoldedFrame> folded;
  const auto own = frames.begin() + (frames.empty() ? 0 : &first_own_frame(frames) - frames.data());
  for (auto first = frames.begin(); first != frames.end();) {
    const Origin origin = origin_of(*first);
    // All libraries between the allocation and the user's code are one run.
    const auto end = first < own ? own : std::find_if(first, frames.end(), [&](const std::string& each) {
      return origin_of(each).name != origin.name;
    });
    const auto size = static_cast<std::size_t>(end - first);
    if (frames.size() > most && end != frames.end() &&
        size >= (origin.is_library ? shortest_folded_run : most)) {
      const bool is_one = std::all_of(first + 1, end - 1, [&](const std::string& each) {
        return origin_of(each).name == origin_of(first[1]).name;
      });
      folded.insert(
          folded.end(),
          {{*first}, {is_one ? std::string(origin_of(first[1]).name) : "libraries", size - 2}, {end[-1]}});
    } else {
      std::transform(first, end, std::back_inserter(folded),
                     [](const std::string& each) { return FoldedFrame{each}; });
    }
    first = end;
  }
  return folded;
}

}  // namespace heapsoak
