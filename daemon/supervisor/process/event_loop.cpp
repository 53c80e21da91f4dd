#include "supervisor/process/event_loop.hpp"

#include <sys/resource.h>
#include <sys/wait.h>

#include <utility>
// Asio 1.74 needs <utility> first.
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <list>
#include <map>

#include "base/clock.hpp"

namespace heapsoak {

namespace asio = boost::asio;
using boost::system::error_code;

struct EventLoop::State {
  asio::io_context context{1};
  asio::signal_set signals{context, SIGCHLD};
  struct Listener {
    const JobRequests& requests;
    Request request;
    Callback handler;
    unsigned handled = 0;
  };
  std::list<Listener> listeners;
  std::optional<PipeReader> news;
  std::map<pid_t, std::function<void(const ChildExit&)>> children;

  void hand_over_requests() {
    for (Listener& each : listeners) {
      while (each.handled < each.requests.count(each.request)) {
        ++each.handled;
        each.handler();
      }
    }
  }

  void await_children() {
    signals.async_wait([this](const error_code& error, int) {
      if (error) return;
      await_children();
      // A service manager signals the children too, and their ends are then no crashes.
      hand_over_requests();
      reap();
    });
  }

  void reap() {
    for (siginfo_t info{}; ::waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid != 0;
         info = {}) {
      // The thread that traces it is about to take this news.
      if (info.si_code == CLD_TRAPPED) continue;
      const auto watched = children.extract(info.si_pid);
      // Until the child is reaped, its id cannot be anyone else's.
      if (watched) ::kill(-info.si_pid, SIGKILL);
      int status = 0;
      rusage usage{};
      ::wait4(info.si_pid, &status, 0, &usage);
      if (watched) watched.mapped()({status, usage.ru_maxrss * 1024});
    }
  }
};

EventLoop::EventLoop() : state_(std::make_unique<State>()) { state_->await_children(); }
EventLoop::~EventLoop() = default;

void EventLoop::run() {
  state_->context.restart();
  // Another loop may have taken the news of a request.
  post([this] { state_->hand_over_requests(); });
  state_->context.run();
}

void EventLoop::stop() { state_->context.stop(); }
void EventLoop::post(Callback callback) { asio::post(state_->context, std::move(callback)); }

void EventLoop::on_request(const JobRequests& requests, Request request, Callback handler) {
  state_->listeners.push_back({requests, request, std::move(handler)});
  if (state_->news) return;
  state_->news.emplace(*this, Descriptor(::fcntl(requests.descriptor(), F_DUPFD_CLOEXEC, 0)),
                       [this](std::string_view) { state_->hand_over_requests(); });
}

bool EventLoop::completes(const JobRequests& requests, const Callback& work) {
  struct Interrupted {};
  on_request(requests, Request::stop, [] { throw Interrupted(); });
  try {
    work();
    return true;
  } catch (const Interrupted&) {
    return false;
  }
}

void EventLoop::watch_child(pid_t child, std::function<void(const ChildExit&)> handler) {
  state_->children[child] = std::move(handler);
}

void EventLoop::forget_child(pid_t child) { state_->children.erase(child); }
asio::io_context& EventLoop::context() { return state_->context; }

struct Timer::State {
  asio::steady_timer timer;
  // A wait that has already expired cannot be cancelled, so each one checks that it is still wanted.
  std::uint64_t wanted = 0;
};

Timer::Timer(EventLoop& loop) : state_(std::make_shared<State>(asio::steady_timer(loop.context()))) {}
Timer::~Timer() = default;

void Timer::after(Duration delay, Callback callback) {
  state_->timer.expires_after(delay);
  state_->timer.async_wait([weak = std::weak_ptr(state_), number = ++state_->wanted,
                            callback = std::move(callback)](const error_code&) {
    if (const auto state = weak.lock(); state && state->wanted == number) callback();
  });
}

void Timer::on_beat(Duration period, Callback callback, Duration delay) {
  after(delay + period - (monotonic_now() + delay) % period, std::move(callback));
}

void Timer::cancel() {
  ++state_->wanted;
  state_->timer.cancel();
}

struct PipeReader::State : std::enable_shared_from_this<State> {
  State(asio::io_context& context, int descriptor, std::function<void(std::string_view)> on_bytes)
      : pipe(context, descriptor), handler(std::move(on_bytes)) {
    pipe.non_blocking(true);
  }

  // One read a turn of the loop, so that a flood of output starves nothing.
  void await_bytes() {
    pipe.async_wait(asio::posix::stream_descriptor::wait_read,
                    [weak = weak_from_this()](const error_code& error) {
                      if (const auto self = weak.lock(); self && !error && self->read_once() != 0)
                        self->await_bytes();
                    });
  }

  // As read does: 0 at the end, and negative if nothing is there yet.
  ssize_t read_once() {
    std::array<char, 64 * kib> buffer;
    const ssize_t got = ::read(pipe.native_handle(), buffer.data(), buffer.size());
    if (got > 0) handler({buffer.data(), static_cast<std::size_t>(got)});
    return got;
  }

  asio::posix::stream_descriptor pipe;
  std::function<void(std::string_view)> handler;
};

PipeReader::PipeReader(EventLoop& loop, Descriptor pipe, std::function<void(std::string_view)> handler)
    : state_(std::make_shared<State>(loop.context(), pipe.release(), std::move(handler))) {
  state_->await_bytes();
}

PipeReader::~PipeReader() = default;

void PipeReader::drain() {
  // Bounded, since a stray grandchild could go on writing.
  for (int reads = 0; reads < 32 && state_->read_once() > 0; ++reads) continue;
}

}  // namespace heapsoak
