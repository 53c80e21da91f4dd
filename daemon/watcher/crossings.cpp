#include "watcher/crossings.hpp"

#include <fmt/core.h>

namespace heapsoak {
namespace {

ProcessEnd unable_end(probe::Crossing::Way way) {
  const std::string_view cause =
      way == probe::Crossing::Way::early_mallocx
          ? "it links jemalloc, and a library's constructor calls mallocx or its kin"
          : "some of its code is bound straight to its own allocator, as a plugin that is loaded with RTLD_DEEPBIND is";
  return {EndKind::unable,
          fmt::format(
              "cannot run under this allocator, since {}. It crashed after one allocator was handed a block "
              "of the other, as it would with LD_PRELOAD",
              cause)};
}

}  // namespace

void Crossings::note(pid_t pid, const probe::Region& region) {
  constexpr std::size_t most_remembered = 4096;
  seen_.erase(pid);
  if (region.crossing.way == probe::Crossing::Way::none) return;
  if (seen_.size() == most_remembered) seen_.erase(seen_.begin());
  seen_[pid] = {region.crossing.way, region.crossing.calls_under_way > 0};
}

std::optional<ProcessEnd> Crossings::excuse(const std::vector<pid_t>& crashed, pid_t failed) const {
  if (!std::ranges::all_of(crashed, [&](pid_t pid) { return seen_.contains(pid); })) return std::nullopt;
  if (!crashed.empty()) return unable_end(seen_.at(crashed.front()).way);
  // A handler of its own may have turned the crash into an exit.
  const auto own = seen_.find(failed);
  return own != seen_.end() && own->second.is_under_way ? std::optional(unable_end(own->second.way))
                                                        : std::nullopt;
}

}  // namespace heapsoak
