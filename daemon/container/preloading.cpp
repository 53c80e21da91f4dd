#include "container/preloading.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/process.hpp"
#include "base/text.hpp"

namespace heapsoak::container {

std::optional<std::string> failure_to_load(const Container& container, Variables variables) {
  const std::string program = own_folder / "heapsoak-empty";
  variables["LD_BIND_NOW"] = "1";
  std::optional<std::string> failure = container.failure_of({program}, variables);
  if (failure && failure->starts_with(program + ": ")) failure->erase(0, program.size() + 2);
  return failure;
}

GuestLibrary::GuestLibrary(const fs::path& library) {
  const auto add = [&](const fs::path& file) {
    mounts_.push_back({file, fs::path(fmt::format("/.heapsoak/lib{}", mounts_.size())) / file.filename()});
  };
  add(library);
  for (const std::string& line :
       split(output_of({"ldd", library}, std::chrono::seconds(30)).value_or(""), '\n')) {
    const std::size_t arrow = line.find(" => /");
    if (arrow == std::string::npos) continue;
    const fs::path needed = line.substr(arrow + 4, line.rfind(" (") - arrow - 4);
    if (needed.filename() != "libc.so.6") add(needed);
  }
}

std::optional<std::string> GuestLibrary::supply_needs(const Container& container,
                                                      Variables& variables) const {
  constexpr const char* search_variable = "LD_LIBRARY_PATH";
  std::optional<std::string> failure = failure_to_load(container, variables);
  if (!failure) return failure;
  const auto with = [&](Words folders) {
    Variables all = variables;
    if (!all[search_variable].empty()) folders.insert(folders.begin(), all[search_variable]);
    all[search_variable] = join(folders, ":");
    return all;
  };
  // The fewest that do, since one of the host's can also be what fails, as its libm beside another libc.
  const std::size_t needs = std::min<std::size_t>(mounts_.size() - 1, 8);
  std::vector<unsigned> choices((1U << needs) - 1);
  std::iota(choices.begin(), choices.end(), 1);
  std::ranges::stable_sort(choices, {}, [](unsigned choice) { return std::popcount(choice); });
  for (const unsigned choice : choices) {
    Words folders;
    for (std::size_t index = 1; index < mounts_.size(); ++index) {
      if (index > needs || (choice >> (index - 1) & 1) != 0)
        folders.push_back(mounts_[index].target.parent_path());
    }
    failure = failure_to_load(container, with(folders));
    if (failure) continue;
    variables = with(folders);
    break;
  }
  return failure;
}

}  // namespace heapsoak::container
