#include "base/text.hpp"
#include "cli/command.hpp"
#include "config/files/find_allocator.hpp"
#include "jobs/check.hpp"

namespace heapsoak::cli {
namespace {

ExitStatus list_allocators(const Arguments&) {
  std::vector<std::vector<std::string>> rows{{"allocator", "version", "library"}};
  for (const KnownAllocator* known : known_allocators) {
    const std::string name(known->name);
    const std::optional<fs::path> library = locate(*known);
    if (!library) {
      rows.push_back({name, "-", "not installed; " + how_to_install(*known)});
      continue;
    }
    const Plan alone{
        .allocators = {{.name = name, .where = library->string(), .base = name, .library = *library}}};
    std::vector<std::string> warnings;
    try {
      const std::string version = check_plan(alone, warnings).allocators.at(name).version;
      rows.push_back(
          {name, version.empty() ? "-" : version, library->empty() ? "the C library" : library->string()});
    } catch (const Error& error) {
      rows.push_back({name, "-", fmt::format("not usable; {}", error.what())});
    }
  }
  fmt::print("{}", printable(format_table(rows, "lll")));
  return ExitStatus::pass;
}

}  // namespace

Command allocators_command() {
  return {"allocators",
          "List this machine's allocators, and how to get those that are missing",
          {},
          "A config can also name a library of your own: {name: mine, library: ./libmymalloc.so}",
          list_allocators};
}

}  // namespace heapsoak::cli
