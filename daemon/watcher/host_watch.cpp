#include "watcher/host_watch.hpp"

#include <fcntl.h>
#include <sys/epoll.h>
#include <unistd.h>

#include <cmath>
#include <csignal>

#include "base/host_protocol.hpp"
#include "record/encoding.hpp"
#include "watcher/host_events.hpp"
#include "watcher/onlooker.hpp"

namespace heapsoak {
namespace {

using namespace std::chrono_literals;

// For all services together. The supervisor takes about half as much again.
constexpr Allowance::Terms terms_for_host{0.022, 0.15, 1s};
constexpr Duration time_between_batches = 100ms;
constexpr Duration longest_batch = 15ms;
constexpr Duration shortest_between_looks = 200ms;
// The supervisor waits no longer for the last looks.
constexpr Duration time_for_last_looks = 2s;
constexpr double weight_of_rising = 3;
// Seats count from 1.
constexpr std::int64_t no_seat = 0;

class HostWatch {
 public:
  HostWatch() {
    ::fcntl(protocol::command_descriptor, F_SETFL, O_NONBLOCK);
    await(protocol::command_descriptor, no_seat);
  }

  void run() {
    Duration paid = own_cpu_time();
    for (Duration next_word{}; wait();) {
      if (monotonic_now() >= next_word) {
        next_word = monotonic_now() + 1s;
        HostEvents::of_this_system().note_kills();
        reply(no_seat, protocol::Reply::ready, "");
      }
      if (allowance_.has_some()) {
        const Duration batch_ends = own_cpu_time() + longest_batch;
        while (own_cpu_time() < batch_ends && look_at_next()) continue;
        const Duration used = own_cpu_time();
        allowance_.spend(used - std::exchange(paid, used));
      }
      if (!replies_.empty() && !write_all(protocol::reply_descriptor, std::exchange(replies_, ""))) return;
    }
  }

 private:
  struct Service {
    Service(const ProcessPlan& plan, Duration interval) : onlooker(plan), longest_interval(interval) {}

    Onlooker onlooker;
    Duration longest_interval;
    Duration last_look = monotonic_now() - 10s;  // so that the first comes soon
    Duration cost = 1ms;                         // of a look, lately
    std::int64_t last_age = -1;
    std::optional<WatchNews> told;
    Sample highest;
    int records_in_a_row = 0;

    // When time is short, intervals go with the root of a look's cost, which makes their sum least: a large
    // service neither starves nor takes all. One that keeps rising is what the watch is for.
    double urgency(Duration now) const {
      return (records_in_a_row > 2 ? weight_of_rising : 1) * to_seconds(now - last_look) /
             std::sqrt(to_seconds(cost));
    }

    void note_height(const Sample& sample) {
      bool is_record = false;
      for (const auto figure : {&Sample::resident_bytes, &Sample::live_bytes, &Sample::descriptors}) {
        if ((sample.*figure).value_or(0) <= (highest.*figure).value_or(0)) continue;
        highest.*figure = sample.*figure;
        is_record = true;
      }
      records_in_a_row = is_record ? std::min(records_in_a_row + 1, 100) : records_in_a_row / 2;
    }
  };

  void await(int descriptor, std::int64_t seat) {
    epoll_event event{.events = EPOLLIN, .data = {.u64 = static_cast<std::uint64_t>(seat)}};
    ::epoll_ctl(events_.get(), EPOLL_CTL_ADD, descriptor, &event);
  }

  // False once the supervisor has gone.
  bool wait() {
    std::array<epoll_event, 64> events{};
    const int count = ::epoll_wait(events_.get(), events.data(), events.size(), time_between_batches / 1ms);
    for (const epoll_event& event : std::span(events).first(std::max(count, 0))) {
      const auto seat = static_cast<std::int64_t>(event.data.u64);
      if (seat == no_seat && !read_orders()) return false;
      if (!services_.contains(seat)) continue;
      services_.at(seat)->onlooker.tend();
      if (services_.at(seat)->onlooker.end()) close(seat);
    }
    return true;
  }

  bool read_orders() {
    std::array<char, 64 * kib> buffer;
    const ssize_t got = ::read(protocol::command_descriptor, buffer.data(), buffer.size());
    if (got == 0) return false;
    orders_.append(buffer.data(), std::max<ssize_t>(got, 0));
    for (protocol::HostOrder order; orders_.size() >= sizeof order;
         orders_.erase(0, sizeof order + order.bytes)) {
      std::memcpy(&order, orders_.data(), sizeof order);
      if (orders_.size() < sizeof order + order.bytes) break;
      if (order.bytes > 0)
        open(order, encoding::unpack_watch_order(orders_.substr(sizeof order, order.bytes)));
      if (order.bytes == 0 && services_.contains(order.seat)) finish(order.seat);
    }
    return true;
  }

  void open(const protocol::HostOrder& order, const WatchOrder& watch) {
    const auto& service = services_[order.seat] =
        std::make_unique<Service>(watch.process.value(), Duration(order.longest_interval_ns));
    service->onlooker.follow_known_sites(watch.known_sites);
    if (service->onlooker.end()) return close(order.seat);
    await(service->onlooker.descriptors().front(), order.seat);
  }

  void finish(std::int64_t seat) {
    if (monotonic_now() > last_looks_began_ + 5 * time_for_last_looks) last_looks_began_ = monotonic_now();
    if (monotonic_now() < last_looks_began_ + time_for_last_looks) sample(seat, Subject::Depth::in_full);
    close(seat);
  }

  void close(std::int64_t seat) {
    tell(seat);
    reply(seat, protocol::Reply::torn_down, "");
    services_.erase(seat);
  }

  bool look_at_next() {
    const Duration now = monotonic_now();
    std::pair<double, std::int64_t> most_urgent{0, no_seat};
    for (const auto& [seat, service] : services_) {
      const Duration waited = now - service->last_look;
      const Duration by_age = std::max<Duration>(service->last_age * 1ms / 64, shortest_between_looks);
      if (waited >= std::min(by_age, service->longest_interval))
        most_urgent = std::max(most_urgent, {service->urgency(now), seat});
    }
    const std::int64_t seat = most_urgent.second;
    if (seat == no_seat) return false;
    Service& service = *services_.at(seat);
    const Duration cpu_before = own_cpu_time();
    sample(seat, Subject::Depth::as_affordable);
    service.cost = (3 * service.cost + own_cpu_time() - cpu_before) / 4;
    service.last_look = monotonic_now();
    service.onlooker.end() ? close(seat) : tell(seat);
    return true;
  }

  void sample(std::int64_t seat, Subject::Depth depth) {
    Service& service = *services_.at(seat);
    if (service.onlooker.age_ms() <= service.last_age) return;
    const std::optional<Sample> taken = service.onlooker.sample(depth);
    if (!taken) return;
    service.last_age = taken->age;
    service.note_height(*taken);
    reply_plain(seat, protocol::Reply::sample, *taken);
    for (const protocol::GroupSample& group : service.onlooker.group_samples(*taken))
      reply_plain(seat, protocol::Reply::group_sample, group);
  }

  void tell(std::int64_t seat) {
    Service& service = *services_.at(seat);
    const WatchNews news = service.onlooker.news(false);
    const std::optional<WatchNews> told = std::exchange(service.told, news);
    if (!told || news.end || news.program != told->program || news.sites != told->sites ||
        news.holdings != told->holdings)
      reply(seat, protocol::Reply::news, encoding::encode(news));
    reply_plain(seat, protocol::Reply::turn_done, service.onlooker.reading());
  }

  template <typename Plain>
  void reply_plain(std::int64_t seat, protocol::Reply kind, const Plain& payload) {
    reply(seat, kind, {reinterpret_cast<const char*>(&payload), sizeof payload});
  }

  void reply(std::int64_t seat, protocol::Reply kind, std::string_view payload) {
    const protocol::HostReply head{seat, {kind, static_cast<std::uint32_t>(payload.size())}};
    replies_.append(reinterpret_cast<const char*>(&head), sizeof head).append(payload);
  }

  Descriptor events_{::epoll_create1(EPOLL_CLOEXEC)};
  std::map<std::int64_t, std::unique_ptr<Service>> services_;
  Allowance allowance_{terms_for_host};
  std::string orders_;
  std::string replies_;
  Duration last_looks_began_ = -time_for_last_looks * 5;
};

}  // namespace

void watch_host() {
  // A service manager sends these to every process, and the supervisor still wants the last looks.
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) std::signal(signal, SIG_IGN);
  HostWatch().run();
}

}  // namespace heapsoak
