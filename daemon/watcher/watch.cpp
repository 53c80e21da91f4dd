#include "watcher/watch.hpp"

#include "watcher/deployment.hpp"
#include "watcher/driver.hpp"
#include "watcher/loaded_onlooker.hpp"

namespace heapsoak {
namespace {

using namespace std::chrono_literals;

constexpr Duration longest_wait_for_purge = 1s;
constexpr std::int64_t least_waste_to_purge = 16 * mib;

class Watch {
 public:
  Watch(SupervisorLink& link, Subject& program, Driver* driver)
      : link_(link), program_(program), driver_(driver) {}

  void run() {
    try {
      wait_until_ready();
      tell_of_container();
      if (program_.is_ready()) SupervisorLink::send(protocol::Reply::ready, "");
      while (!program_.end() && follow_command()) continue;
    } catch (const Dismissal& dismissal) {
      if (dismissal.allows_time()) stop_program();
      throw;
    }
    send_sample(Subject::Depth::in_full);
    send_reading(true);
    if (has_wasted_ && !program_.end() && program_.counts() != nullptr) purge();
    stop_program();
    const WatchNews last = program_.news(false);
    told_.program.stop_fault = last.program.stop_fault;
    told_.end = last.end;
    SupervisorLink::send(told_);
  }

 private:
  void wait(Duration longest) {
    link_.wait(program_.descriptors(), longest);
    program_.tend();
  }

  // The load goes on, since only a process that allocates can answer.
  void purge() {
    TreeCounts& counts = *program_.counts();
    counts.ask_for_purge();
    const Duration deadline = monotonic_now() + longest_wait_for_purge;
    try {
      while (counts.awaits_purge() && !program_.end() && monotonic_now() < deadline) wait(5ms);
    } catch (const Dismissal& dismissal) {
      if (!dismissal.allows_time()) throw;
    }
    const Figure returned = counts.purged_bytes();
    if (!returned || !last_sample_.resident_bytes) return;
    SupervisorLink::send_plain(
        protocol::Reply::purged,
        Sample{.age = last_sample_.age,
               .time_ns = monotonic_now().count(),
               .resident_bytes = std::max<std::int64_t>(0, *last_sample_.resident_bytes - *returned)});
  }

  void stop_program() {
    Duration last_word = monotonic_now();
    while (!program_.stop()) {
      try {
        wait(program_.patience());
      } catch (const Dismissal& dismissal) {
        if (!dismissal.allows_time()) throw;
      }
      if (monotonic_now() - last_word < 1s) continue;
      // So that the supervisor does not take a slow end for a hang.
      SupervisorLink::send(told_);
      last_word = monotonic_now();
    }
  }

  // Whoever follows a trial must know where its processes are.
  void tell_of_container() {
    if (program_.container_process() == 0 || std::exchange(has_told_of_container_, true)) return;
    SupervisorLink::send(WatchNews{.program = {.container_process = program_.container_process()}});
  }

  void wait_until_ready() {
    Duration last_word = monotonic_now();
    while (!program_.is_ready() && !program_.end()) {
      link_.wait(program_.descriptors(), 5ms);
      if (link_.has_halted({.turn = 1})) program_.give_up_start();
      if (!program_.end()) program_.tend();
      tell_of_container();
      if (monotonic_now() - last_word < 1s) continue;
      // So that the supervisor does not take a slow start for a hang.
      SupervisorLink::send(program_.news(false));
      last_word = monotonic_now();
    }
  }

  // False at the order to finish.
  bool follow_command() {
    std::deque<protocol::Command>& commands = link_.commands();
    if (commands.empty()) {
      wait(program_.patience());
      return true;
    }
    const protocol::Command turn = commands.front();
    if (turn.order == protocol::Order::finish) return false;
    program_.set_memory_limit(turn.memory_limit);
    if (driver_ != nullptr) {
      commands.pop_front();
      driver_->take_turn(turn);
      return true;
    }
    const std::int64_t stride = turn.sample_stride;
    const std::int64_t age = program_.age_ms();
    const bool is_over = link_.has_halted(turn);
    const bool is_due =
        (stride > 0 && age / stride > last_sample_.age / stride) || (is_over && turn.sample_at_end != 0);
    if (is_due) send_sample(Subject::Depth::as_affordable);
    if (is_over) {
      commands.pop_front();
      send_reading(false);
    } else if (commands.size() > 1) {
      // The supervisor halts a turn just after it has sent the next.
      wait(1ms);
    } else {
      wait(stride > 0 ? std::min<Duration>((stride - age % stride) * 1ms, program_.patience())
                      : program_.patience());
    }
    return true;
  }

  void send_sample(Subject::Depth depth) {
    if (program_.age_ms() <= last_sample_.age) return;
    const std::optional<Sample> sample = program_.sample(depth);
    if (!sample) return;
    last_sample_ = *sample;
    has_wasted_ = has_wasted_ || (sample->live_bytes && sample->held_bytes.value_or(0) - *sample->live_bytes >
                                                            least_waste_to_purge);
    SupervisorLink::send_plain(protocol::Reply::sample, *sample);
    for (const protocol::GroupSample& group : program_.group_samples(*sample))
      SupervisorLink::send_plain(protocol::Reply::group_sample, group);
  }

  void send_reading(bool is_last) {
    const protocol::TurnDone done = program_.reading();
    link_.publish(done.reached_call, done.reading.allocations ? program_.counts()->latency() : Histogram{});
    const WatchNews news = program_.news(is_last);
    if (is_last || news.profile || news.program != told_.program || news.sites != told_.sites ||
        news.holdings != told_.holdings || news.known != told_.known)
      SupervisorLink::send(news);
    told_ = news;
    told_.profile.reset();
    SupervisorLink::send_plain(protocol::Reply::turn_done, done);
  }

  SupervisorLink& link_;
  Subject& program_;
  Driver* driver_;
  Sample last_sample_{.age = -1};
  bool has_wasted_ = false;
  bool has_told_of_container_ = false;
  WatchNews told_;
};

}  // namespace

void watch(SupervisorLink& link) {
  const WatchOrder order = link.read_order();
  if (order.process) {
    const std::unique_ptr<Onlooker> onlooker =
        order.process->loaded.loads.empty()
            ? std::make_unique<Onlooker>(*order.process)
            : std::make_unique<LoadedOnlooker>(*order.process, order.answer_timeout);
    onlooker->follow_known_sites(order.known_sites);
    return Watch(link, *onlooker, nullptr).run();
  }
  Deployment deployment(order, link.clock());
  std::optional<Driver> driver;
  if (order.drive) driver.emplace(link, deployment, *order.drive);
  Watch(link, deployment, driver ? &*driver : nullptr).run();
}

}  // namespace heapsoak
