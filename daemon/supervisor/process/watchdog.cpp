#include "supervisor/process/watchdog.hpp"

namespace heapsoak {
namespace {

constexpr Duration longest_interval = std::chrono::milliseconds(512);
// Metrics promise a resident size that is under a second old.
constexpr Duration idle_interval = std::chrono::milliseconds(896);
constexpr Duration shortest_interval = std::chrono::milliseconds(4);
// A runaway module gains up to about this much a second.
constexpr double fastest_growth = 3.0 * gib;
constexpr double tolerated_overshoot = 64 * mib;

}  // namespace

Watchdog::Watchdog(const PageView& page, Duration call_timeout)
    : page_(page), call_timeout_(call_timeout), threads_(page.threads().size()) {}

Duration Watchdog::interval(bool busy, std::int64_t bytes_to_limit) const {
  if (!busy) return idle_interval;
  const double until_overshoot = (static_cast<double>(bytes_to_limit) + tolerated_overshoot) / fastest_growth;
  // Halving keeps every process's looks on common beats.
  Duration interval = longest_interval;
  while (interval > shortest_interval &&
         (to_seconds(interval) > until_overshoot || interval > call_timeout_ / 4)) {
    interval /= 2;
  }
  return interval;
}

std::optional<std::int64_t> Watchdog::find_stuck_call(Duration waited) {
  for (std::size_t index = 0; index < threads_.size(); ++index) {
    const ThreadPage& thread = page_.threads()[index];
    ThreadWatch& watch = threads_[index];
    const std::uint64_t calls = thread.calls.get();
    const bool advanced = std::exchange(watch.calls, calls) != calls;
    const bool calling = thread.calling.get() != 0;
    if (advanced || calling) heard_from_worker();
    if (!calling) {
      watch.stuck_for.reset();
    } else {
      watch.stuck_for = advanced || !watch.stuck_for ? Duration{} : *watch.stuck_for + waited;
    }
    if (watch.stuck_for >= call_timeout_) return page_.call_in_progress(thread);
  }
  return std::nullopt;
}

bool Watchdog::is_silent(Duration waited, bool owes_answer) {
  silence_ = owes_answer ? silence_ + waited : Duration{};
  return silence_ > set_up_timeout();
}

}  // namespace heapsoak
