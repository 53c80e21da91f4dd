#include "supervisor/cells/host_watcher.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/error.hpp"
#include "base/host_protocol.hpp"
#include "record/encoding.hpp"
#include "supervisor/process/spawn.hpp"
#include "supervisor/turns/cadence.hpp"

namespace heapsoak {
namespace {

using namespace std::chrono_literals;

// They are counted, since a longer gap could mean that the machine stood still.
constexpr Duration time_between_silence_checks = 5s;
constexpr int most_silent_checks = 12;

template <typename Plain>
Plain plain_at(std::string_view bytes) {
  Plain plain{};
  std::memcpy(static_cast<void*>(&plain), bytes.data(), std::min(bytes.size(), sizeof plain));
  return plain;
}

}  // namespace

HostWatcher::Seat::Seat(HostWatcher& watcher, const Launch& launch, ProcessState& state, WorkerEvents events)
    : watcher_(watcher), number_(++watcher.last_seat_), state_(state), events_(std::move(events)) {
  state_.started = true;
  state_.latest.time_ns = watcher_.context_.elapsed().count();
  watcher_.seats_[number_] = this;
  watcher_.order(number_, launch.payload);
}

HostWatcher::Seat::~Seat() { watcher_.seats_.erase(number_); }

void HostWatcher::Seat::finish(Callback done) {
  if (state_.end) return watcher_.context_.loop.post(std::move(done));
  waiters_.push_back(std::move(done));
  watcher_.order(number_, "");
}

void HostWatcher::Seat::end(ProcessEnd how) {
  if (state_.end) return;
  state_.end = std::move(how);
  watcher_.seats_.erase(number_);
  events_.ended();
  for (Callback& waiter : std::exchange(waiters_, {})) watcher_.context_.loop.post(std::move(waiter));
}

Sample HostWatcher::Seat::take_reading(Sample sample) {
  sample.time_ns -= watcher_.context_.origin.count();
  return state_.latest = sample;
}

void HostWatcher::Seat::take(protocol::Reply kind, std::string_view payload) {
  if (kind == protocol::Reply::sample) {
    events_.sample(take_reading(plain_at<Sample>(payload)));
  } else if (kind == protocol::Reply::group_sample) {
    auto group = plain_at<protocol::GroupSample>(payload);
    group.sample.time_ns -= watcher_.context_.origin.count();
    events_.group_sample(group);
  } else if (kind == protocol::Reply::news) {
    auto news = encoding::decode<WatchNews>(std::string(payload));
    state_.program = std::move(news.program);
    state_.sites = std::move(news.sites);
    state_.holdings = std::move(news.holdings);
    told_end_ = news.end.value_or(ProcessEnd{});
  } else if (kind == protocol::Reply::turn_done) {
    auto done = plain_at<protocol::TurnDone>(payload);
    done.reading = take_reading(done.reading);
    events_.turn_done(done);
  } else if (kind == protocol::Reply::torn_down) {
    end(told_end_);
  }
}

HostWatcher::~HostWatcher() {
  const pid_t child = pid_;
  let_go();
  if (child != 0 && silent_checks_ <= 1) ::waitpid(child, nullptr, 0);
}

void HostWatcher::start() {
  const Descriptor no_page(::open("/dev/null", O_RDONLY | O_CLOEXEC));
  Child child =
      spawn({.command = {context_.launcher.private_folder / "heapsoak-watcher", protocol::host_flag}},
            no_page.get());
  pid_ = child.pid;
  commands_ = std::move(child.commands);
  // Each could otherwise wait for the other to read.
  ::fcntl(commands_.get(), F_SETFL, O_NONBLOCK);
  replies_.emplace(context_.loop, std::move(child.replies),
                   [this](std::string_view bytes) { receive(bytes); });
  output_.emplace(context_.loop, std::move(child.output),
                  [this](std::string_view bytes) { output_tail_.append(bytes); });
  context_.loop.watch_child(pid_, [this](const ChildExit& exit) {
    pid_ = 0;
    replies_->drain();
    output_->drain();
    abandon(describe_exit(exit.wait_status));
  });
  silent_checks_ = 0;
  check_silence();
}

// One that is stuck in the kernel is reaped by the loop, whenever it dies.
void HostWatcher::let_go() {
  if (pid_ != 0) context_.loop.forget_child(pid_);
  if (pid_ != 0) ::kill(std::exchange(pid_, 0), SIGKILL);
  replies_.reset();
  output_.reset();
  commands_ = {};
  unsent_.clear();
  unread_.clear();
  send_timer_.cancel();
  silence_timer_.cancel();
}

void HostWatcher::abandon(const std::string& cause) {
  let_go();
  const std::string output = std::exchange(output_tail_, {}).text();
  // A service manager sends its signal to every process at once.
  const bool is_meant = context_.run.state != RunState::running;
  if (!is_meant)
    context_.warn(fmt::format("The watcher of the host's services {}, so they are watched afresh.{}{}", cause,
                              output.empty() ? "" : " It printed: ", output));
  while (!seats_.empty())
    seats_.begin()->second->end(is_meant ? ProcessEnd{} : ProcessEnd{.cause = "has lost its watcher"});
}

void HostWatcher::order(std::int64_t seat, std::string_view bytes) {
  const Plan& plan = *context_.run.plan;
  const protocol::HostOrder header{seat, sample_interval(plan, plan.duration, Duration::max()).count(),
                                   std::ssize(bytes)};
  if (unsent_.empty()) send_timer_.after({}, [this] { send_orders(); });
  unsent_.append(reinterpret_cast<const char*>(&header), sizeof header).append(bytes);
}

void HostWatcher::send_orders() {
  try {
    if (pid_ == 0) start();
  } catch (const Error& error) {
    return abandon(fmt::format("could not start ({})", error.what()));
  }
  unsent_.erase(0, std::max<ssize_t>(0, ::write(commands_.get(), unsent_.data(), unsent_.size())));
  if (!unsent_.empty()) send_timer_.after(20ms, [this] { send_orders(); });
}

void HostWatcher::receive(std::string_view bytes) {
  silent_checks_ = 0;
  unread_ += bytes;
  std::string_view rest = unread_;
  while (rest.size() >= sizeof(protocol::HostReply)) {
    const auto reply = plain_at<protocol::HostReply>(rest);
    if (rest.size() < sizeof reply + reply.header.bytes) break;
    if (const auto seat = seats_.find(reply.seat); seat != seats_.end())
      seat->second->take(reply.header.kind, rest.substr(sizeof reply, reply.header.bytes));
    rest.remove_prefix(sizeof reply + reply.header.bytes);
  }
  unread_.erase(0, unread_.size() - rest.size());
}

void HostWatcher::check_silence() {
  if (silent_checks_++ == most_silent_checks) return abandon("had not answered for a minute");
  silence_timer_.after(time_between_silence_checks, [this] { check_silence(); });
}

}  // namespace heapsoak
