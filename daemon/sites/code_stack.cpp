#include "sites/code_stack.hpp"

#include <algorithm>
#include <span>

namespace heapsoak {

std::vector<std::string> name_frames(const CodeStack& stack) {
  constexpr std::size_t most_named_frames = 64;
  const auto is_workers = [](const CodeAddress& each) { return each.file->file_name() == "heapsoak-worker"; };
  const auto starts_threads = [](const std::string& file) {
    return file == "libc.so.6" || file.starts_with("libstdc++");
  };
  // A module's mmap is the worker's own, whose frames then come before the module's.
  auto begin = std::ranges::find_if_not(stack, is_workers);
  if (begin == stack.end() || starts_threads(begin->file->file_name())) begin = stack.begin();
  auto end = std::find_if(begin, stack.end(), is_workers);
  while (end - begin > 1 && starts_threads((end - 1)->file->file_name())) --end;
  std::vector<NamedFrame> frames;
  for (const CodeAddress& address : std::span(begin, end)) {
    std::ranges::copy(address.file->at(address.in_file), std::back_inserter(frames));
    if (frames.back().is_main) break;
  }
  if (!std::ranges::all_of(frames, &NamedFrame::is_plumbing))
    std::erase_if(frames, [](const NamedFrame& each) { return each.is_plumbing; });
  std::vector<std::string> texts(std::min(frames.size(), most_named_frames));
  for (std::size_t index = 0; index < texts.size(); ++index) texts[index] = frames[index].text;
  if (texts.empty()) texts.emplace_back("(stacks that could not be recorded)");
  return texts;
}

std::vector<std::string> names_to_match(const CodeStack& stack) {
  std::vector<std::string> names = name_frames(stack);
  for (const CodeAddress& address : stack) {
    const std::string file = address.file->file_name();
    // Every stack begins in the C library.
    if (file.find(".so") != std::string::npos && file != "libc.so.6" && names.back() != file)
      names.push_back(file);
  }
  return names;
}

}  // namespace heapsoak
