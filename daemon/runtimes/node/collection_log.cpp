#include "runtimes/node/collection_log.hpp"

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdio>

#include "base/units.hpp"
#include "inspect/remote_memory.hpp"

namespace heapsoak::runtimes::node {
namespace {

constexpr std::size_t bytes_of_log = 512;
constexpr std::size_t largest_isolate = 1 * mib;
// An isolate is among the first blocks of its thread's arena.
constexpr std::size_t searched_bytes_of_arena = 4 * mib;
constexpr std::uintptr_t alignment_of_arena = 64 * mib;
constexpr std::size_t most_isolates = 256;
constexpr std::size_t fewest_rising_collections = 3;
constexpr std::size_t most_rising_collections = 16;

// As "[23:0x7fcaac000f00]  5245 ms: Mark-Compact (reduce) 15.9 (48.5) -> 14.7 (48.5) MB".
struct LogLine {
  std::size_t at = 0;
  std::uintptr_t isolate = 0;
  double ms = 0;
  bool is_full = false;
  double left_bytes = 0;
};

std::vector<LogLine> log_lines_in(std::string_view text) {
  constexpr std::size_t longest_start_of_line = 128;
  std::vector<LogLine> lines;
  for (std::size_t at = 0; (at = text.find(":0x", at)) != std::string_view::npos; ++at) {
    const std::string start(text.substr(at, longest_start_of_line));
    LogLine line{.at = at};
    std::array<char, 64> kind{};
    std::array<char, 3> unit{};
    double left = 0;
    // NOLINTNEXTLINE(cert-err34-c): a line that is cut off or overwritten simply does not match
    if (std::sscanf(start.c_str(), ":0x%" SCNxPTR "] %lf ms: %63[A-Za-z() -]%*f (%*f) -> %lf (%*f) %2s",
                    &line.isolate, &line.ms, kind.data(), &left, unit.data()) != 5 ||
        std::string_view(unit.data()) != "MB")
      continue;
    line.is_full = std::string_view(kind.data()).starts_with("Mark-");
    line.left_bytes = left * mib;
    lines.push_back(line);
  }
  return lines;
}

std::string text_at(RemoteMemory& memory, std::uintptr_t address, std::size_t bytes) {
  std::string text(bytes, '\0');
  for (std::size_t done = 0; done < bytes;) {
    done += memory.read_some(address + done, &text[done], bytes - done);
    // Past a page that is not there.
    if (done < bytes) done += RemoteMemory::page_size - (address + done) % RemoteMemory::page_size;
  }
  return text;
}

}  // namespace

void CollectionLog::search(const RuntimeProcess& process) {
  RemoteMemory memory(process.thread);
  for (const MemoryArea& area : process.areas) {
    const bool is_arena =
        area.name == "[heap]" || (area.name.empty() && area.range.begin % alignment_of_arena == 0);
    if (!is_arena || !area.permissions.starts_with("rw") || !memory.is_open()) continue;
    const std::size_t bytes = std::min(area.range.end - area.range.begin, searched_bytes_of_arena);
    for (const LogLine& line : log_lines_in(text_at(memory, area.range.begin, bytes))) {
      const std::uintptr_t place = area.range.begin + line.at;
      if (place - line.isolate < largest_isolate && isolates_.size() < most_isolates)
        isolates_[line.isolate].log = place;
    }
  }
}

void CollectionLog::look(const RuntimeProcess& process, Duration now) {
  using namespace std::chrono_literals;
  if (!first_look_) first_look_ = now;
  if (now >= next_search_) {
    next_search_ = now + std::clamp<Duration>(now - *first_look_, 2s, 10min);
    search(process);
  }
  if (isolates_.empty()) return;
  RemoteMemory memory(process.thread);
  for (const auto& [address, isolate] : isolates_)
    take_lines(address, text_at(memory, isolate.log - bytes_of_log, 2 * bytes_of_log), now);
}

void CollectionLog::take_lines(std::uintptr_t isolate, std::string_view text, Duration now) {
  Isolate& own = isolates_[isolate];
  std::vector<LogLine> lines = log_lines_in(text);
  std::ranges::sort(lines, {}, &LogLine::ms);
  for (const LogLine& line : lines) {
    if (line.isolate != isolate || line.ms <= own.last_ms) continue;
    own.last_ms = line.ms;
    if (!line.is_full) continue;
    // Two in a row differ by chance, so only a clear fall ends a rise.
    if (!own.rising.empty() && line.left_bytes < 0.9 * own.rising.back().left_bytes) own.rising.clear();
    if (own.rising.empty() || line.left_bytes > 1.05 * own.rising.back().left_bytes)
      own.rising.push_back({now, line.left_bytes});
    if (own.rising.size() > most_rising_collections) own.rising.pop_front();
  }
}

double CollectionLog::proven_growth(Duration now) const {
  double sum = 0;
  for (const auto& [address, isolate] : isolates_) {
    const std::deque<FullCollection>& rising = isolate.rising;
    if (rising.size() < fewest_rising_collections || now <= rising.front().seen_at) continue;
    // Up to now, so that growth which has ended counts for ever less.
    sum += (rising.back().left_bytes - rising.front().left_bytes) / to_seconds(now - rising.front().seen_at);
  }
  return sum;
}

}  // namespace heapsoak::runtimes::node
