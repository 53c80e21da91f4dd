#include "watcher/supervisor_link.hpp"

#include <poll.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "record/encoding.hpp"

namespace heapsoak {

SupervisorLink::SupervisorLink()
    : page_(static_cast<PageHeader*>(::mmap(nullptr, shared_page_bytes(1), PROT_READ | PROT_WRITE, MAP_SHARED,
                                            protocol::page_descriptor, 0))) {
  if (page_ == MAP_FAILED) fail("heapsoak starts this program; to soak one of yours, use `heapsoak exec`");
  sigset_t signals;
  ::sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGQUIT, SIGHUP, SIGPIPE}) ::sigaddset(&signals, signal);
  ::sigprocmask(SIG_BLOCK, &signals, nullptr);
  signals_ = Descriptor(::signalfd(-1, &signals, SFD_CLOEXEC));
  if (!signals_) fail_errno("cannot wait for signals");
}

WatchOrder SupervisorLink::read_order() const {
  return encoding::unpack_watch_order(
      read_file(fmt::format("/proc/self/fd/{}", protocol::inputs_descriptor), gib));
}

void SupervisorLink::wait(std::vector<int> descriptors, Duration longest) {
  descriptors.insert(descriptors.begin(), {signals_.get(), protocol::command_descriptor});
  std::vector<pollfd> states(descriptors.size());
  std::ranges::transform(descriptors, states.begin(), [](int each) { return pollfd{each, POLLIN}; });
  const auto wait_ms = std::chrono::ceil<std::chrono::milliseconds>(std::max(longest, Duration{}));
  ::poll(states.data(), states.size(), static_cast<int>(wait_ms.count()));
  if (signalfd_siginfo signal{}; states[0].revents != 0 && ::read(signals_.get(), &signal, sizeof signal) > 0)
    throw Dismissal{static_cast<int>(signal.ssi_signo)};
  if (states[1].revents == 0) return;
  protocol::Command command;
  if (::read(protocol::command_descriptor, &command, sizeof command) != sizeof command) throw Dismissal{};
  commands_.push_back(command);
}

void SupervisorLink::publish(std::int64_t age_ms, const Histogram& latency) {
  ThreadPage& page = *thread_pages(page_);
  page.calls.set(age_ms);
  page.total_ticks.set(latency.total_ticks);
  for (const BucketCount& each : latency.buckets) page.latency.at(each.bucket).set(each.count);
}

void SupervisorLink::send(protocol::Reply kind, std::string_view payload) {
  const protocol::ReplyHeader header{kind, static_cast<std::uint32_t>(payload.size())};
  // If this fails the supervisor is gone, as the next wait finds.
  write_all(protocol::reply_descriptor,
            std::string(reinterpret_cast<const char*>(&header), sizeof header).append(payload));
}

void SupervisorLink::send(const WatchNews& news) { send(protocol::Reply::news, encoding::encode(news)); }

}  // namespace heapsoak
