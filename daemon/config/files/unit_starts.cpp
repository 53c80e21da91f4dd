#include "config/files/unit_starts.hpp"

#include <sys/inotify.h>
#include <unistd.h>

#include <array>

namespace heapsoak {
namespace {

constexpr int starts_of_a_loop = 5;
constexpr std::size_t most_counted_units = 4096;

}  // namespace

void UnitStarts::follow(const fs::path& parent) {
  if (!events_) events_ = Descriptor(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  if (const int watch = ::inotify_add_watch(events_.get(), parent.c_str(), IN_CREATE); watch >= 0)
    parents_[watch] = parent;
}

std::vector<fs::path> UnitStarts::never_seen(const std::set<fs::path>& running) {
  alignas(inotify_event) std::array<char, 16384> buffer;
  for (ssize_t got = 0; (got = ::read(events_.get(), buffer.data(), buffer.size())) > 0;) {
    for (const char* at = buffer.data(); at < buffer.data() + got;) {
      const auto& event = *reinterpret_cast<const inotify_event*>(at);
      at += sizeof event + event.len;
      if ((event.mask & IN_IGNORED) != 0) parents_.erase(event.wd);
      if (event.len > 0 && parents_.contains(event.wd) && std::string_view(event.name).ends_with(".service"))
        ++starts_[parents_[event.wd] / event.name];
    }
  }
  // Units that run once have ever new names.
  if (starts_.size() > most_counted_units) starts_.clear();
  std::erase_if(starts_, [&](const auto& each) { return running.contains(each.first); });
  std::vector<fs::path> looping;
  for (const auto& [folder, starts] : starts_) {
    if (starts >= starts_of_a_loop) looping.push_back(folder);
  }
  return looping;
}

}  // namespace heapsoak
