#include "analysis/frames.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <span>

#include "base/text.hpp"
#include "runtimes/list.hpp"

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

bool wraps_malloc(std::string_view frame) {
  const std::string function = lowercase(function_of(frame));
  const std::string_view name = std::string_view(function).substr(function.rfind(':') + 1);
  return std::ranges::any_of(
      std::array{"malloc", "calloc", "realloc", "zalloc", "memalign", "strdup", "strndup", "memdup"},
      [&](const char* part) { return name.find(part) != std::string_view::npos; });
}

// One function of a runtime marks its whole file, of which most may have no names.
std::set<std::string_view> machinery_in(const std::vector<std::string>& frames) {
  static const std::vector<std::string> prefixes = [] {
    std::vector<std::string> all;
    for (const runtimes::KnownRuntime* each : runtimes::known_runtimes)
      std::ranges::copy(split(each->function_prefixes, ' '), std::back_inserter(all));
    std::erase(all, "");
    return all;
  }();
  constexpr std::array system_files{"libc.so", "libstdc++", "libgcc_s", "ld-linux", "libffi", "libheapsoak"};
  std::set<std::string_view> origins;
  bool has_runtime = false;
  for (const std::string& frame : frames) {
    const Origin origin = origin_of(frame);
    const bool has_own_line = !origin.is_library && frame.find("+0x") == std::string::npos;
    const bool is_runtimes = !has_own_line && std::ranges::any_of(prefixes, [&](const std::string& each) {
      return function_of(frame).starts_with(each);
    });
    if (is_runtimes ||
        std::ranges::any_of(system_files, [&](const char* each) { return origin.name.starts_with(each); }))
      origins.insert(origin.name);
    has_runtime = has_runtime || is_runtimes;
  }
  // The few lines that start an interpreter have no name of their own, or only `main`.
  const auto is_launcher = [](const std::string& each) {
    return each.find("+0x") != std::string::npos &&
           (function_of(each).empty() || function_of(each) == "main" || function_of(each) == "_start");
  };
  for (auto frame = frames.rbegin(); has_runtime && frame != frames.rend(); ++frame) {
    if (origin_of(*frame).name.starts_with("libc.so")) continue;
    if (origin_of(*frame).is_library || !is_launcher(*frame)) break;
    origins.insert(origin_of(*frame).name);
  }
  return origins;
}

}  // namespace

std::size_t start_of_place(std::string_view frame) {
  const std::size_t found = frame.ends_with(')') ? frame.rfind(" (") : std::string_view::npos;
  return found != std::string_view::npos ? found + 1 : 0;
}

std::string_view function_of(std::string_view frame) { return trim(frame.substr(0, start_of_place(frame))); }

std::vector<std::string> own_functions(const std::vector<std::string>& frames) {
  std::vector<std::string> functions;
  if (frames.empty()) return functions;
  const std::set<std::string_view> machinery = machinery_in(frames);
  for (const std::string& frame : std::span(frames).subspan(&first_own_frame(frames) - frames.data())) {
    if (!function_of(frame).empty() && !machinery.contains(origin_of(frame).name))
      functions.emplace_back(function_of(frame));
  }
  return functions;
}

bool is_all_machinery(const std::vector<std::string>& frames) {
  const std::set<std::string_view> machinery = machinery_in(frames);
  return std::ranges::all_of(frames, [&](const std::string& each) {
    return each.starts_with('(') || each.starts_with("0x") || machinery.contains(origin_of(each).name);
  });
}

const std::string& first_own_frame(const std::vector<std::string>& frames) {
  const std::set<std::string_view> machinery = machinery_in(frames);
  const auto tells = [&](const std::string& each) {
    return !machinery.contains(origin_of(each).name) && !wraps_malloc(each);
  };
  const auto own = std::ranges::find_if(
      frames, [&](const std::string& each) { return tells(each) && !origin_of(each).is_library; });
  if (own != frames.end()) return *own;
  // A module without debug information looks like a library, and is the outermost.
  if (const auto outermost = std::find_if(frames.rbegin(), frames.rend(), tells); outermost != frames.rend())
    return *std::ranges::find_if(frames, [&](const std::string& each) {
      return tells(each) && origin_of(each).name == origin_of(*outermost).name;
    });
  for (const char* shunned : {"alloc", "malloc"}) {
    const auto named = std::ranges::find_if(frames, [&](const std::string& each) {
      const std::string function = lowercase(function_of(each));
      return !function.empty() && !wraps_malloc(each) && function.find(shunned) == std::string::npos &&
             !function.starts_with("__libc_start") && function != "_start";
    });
    if (named != frames.end()) return *named;
  }
  return frames.front();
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
