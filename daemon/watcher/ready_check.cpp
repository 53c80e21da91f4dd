#include "watcher/ready_check.hpp"

#include <poll.h>
#include <sys/socket.h>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "watcher/invocations.hpp"

namespace heapsoak {

ReadyCheck::ReadyCheck(const CommandPlan& command) : command_(command) {
  const Readiness& ready = command.ready;
  if (ready.kind == ReadyKind::output)
    last_failure_ = fmt::format("it had not printed '{}'", printable(ready.words.at(0)));
  if (ready.kind == ReadyKind::command) last_failure_ = "the check's command had not ended";
  if (ready.kind != ReadyKind::port && ready.kind != ReadyKind::http) return;
  const std::string& host = ready.words.at(0);
  const std::string shown_host = host.empty() ? "localhost" : host;
  place_ = (host.find(':') != std::string::npos ? "[" + host + "]" : shown_host) + ":" + ready.words.at(1);
  const addrinfo wanted{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  // No host gives the loopback address of each family.
  if (const int error =
          ::getaddrinfo(host.empty() ? nullptr : host.c_str(), ready.words[1].c_str(), &wanted, &found);
      error != 0)
    fail("cannot look up {}: {}", place_, ::gai_strerror(error));
  addresses_.reset(found);
  for (const addrinfo* each = found; each != nullptr; each = each->ai_next) {
    if (connect(100).value_or(false))
      fail("something listens on {} already, and would be taken for the program", place_);
    socket_ = {};
  }
  last_failure_ = fmt::format("nothing listened on {}", place_);
}

void ReadyCheck::read_output(std::string_view bytes) {
  if (command_.ready.kind != ReadyKind::output || has_printed_) return;
  const std::string& text = command_.ready.words.at(0);
  heard_ += bytes;
  has_printed_ = heard_.find(text) != std::string::npos;
  heard_.erase(0, heard_.size() - std::min(heard_.size(), text.size()));
}

bool ReadyCheck::passes() {
  if (monotonic_now() < next_attempt_) return false;
  switch (command_.ready.kind) {
    case ReadyKind::none:
      return true;
    case ReadyKind::output:
      return has_printed_;
    case ReadyKind::command:
      return command_succeeds();
    case ReadyKind::port:
    case ReadyKind::http:
      break;
  }
  const std::optional<bool> connected = has_asked_ ? true : connect(0);
  if (!connected) return false;
  if (!*connected) return give_up_attempt(fmt::format("nothing listened on {}", place_));
  return command_.ready.kind == ReadyKind::port || answers_request();
}

std::optional<bool> ReadyCheck::connect(int wait_ms) {
  if (!socket_) {
    const addrinfo* address = next_address_ != nullptr ? next_address_ : addresses_.get();
    next_address_ = address->ai_next;
    socket_ = Descriptor(::socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (::connect(socket_.get(), address->ai_addr, address->ai_addrlen) != 0 && errno != EINPROGRESS)
      return false;
  }
  pollfd state{.fd = socket_.get(), .events = POLLOUT};
  if (::poll(&state, 1, wait_ms) <= 0) return std::nullopt;
  int error = 0;
  socklen_t length = sizeof error;
  return ::getsockopt(socket_.get(), SOL_SOCKET, SO_ERROR, &error, &length) == 0 && error == 0;
}

bool ReadyCheck::answers_request() {
  const std::string& path = command_.ready.words.at(2);
  const std::string url = printable(fmt::format("http://{}{}", place_, path));
  if (!std::exchange(has_asked_, true)) {
    const std::string request =
        fmt::format("GET {} HTTP/1.1\r\nHost: {}\r\nConnection: close\r\n\r\n", path, place_);
    ::send(socket_.get(), request.data(), request.size(), MSG_NOSIGNAL);
    if (heard_.empty()) last_failure_ = fmt::format("{} had not answered", url);
    heard_.clear();
  }
  std::array<char, 16384> buffer;
  const ssize_t got = ::recv(socket_.get(), buffer.data(), buffer.size(), 0);
  if (got < 0 && errno == EAGAIN) return false;
  heard_.append(buffer.data(), std::max<ssize_t>(got, 0));
  constexpr std::string_view example = "HTTP/1.1 200";
  if (heard_.size() < example.size() && got > 0) return false;
  if (heard_.size() < example.size() || !heard_.starts_with("HTTP/"))
    return give_up_attempt(fmt::format("{} did not answer in HTTP", url));
  const std::string status = heard_.substr(example.size() - 3, 3);
  return status[0] == '2' || status[0] == '3' ||
         give_up_attempt(fmt::format("{} answered with status {}", url, printable(status)));
}

bool ReadyCheck::command_succeeds() {
  if (!process_) {
    process_output_ = {};
    process_.emplace(plain_invocation(command_, command_.ready.words.at(0), command_.ready.words),
                     KeptProcess::Output::captured);
  }
  process_output_.append(process_->collect());
  const std::optional<int> status = process_->first_status();
  if (!status) return false;
  process_.reset();
  const std::string output = process_output_.text();
  return *status == 0 || give_up_attempt(fmt::format("the check's command {}{}", describe_exit(*status),
                                                     output.empty() ? "" : ": " + output));
}

bool ReadyCheck::give_up_attempt(std::string failure) {
  using namespace std::chrono_literals;
  // Of a name's several addresses, the one that answered says more.
  if (has_asked_ || heard_.empty()) last_failure_ = std::move(failure);
  next_attempt_ = monotonic_now() + (has_asked_ || command_.ready.kind == ReadyKind::command ? 50ms : 0ms);
  socket_ = {};
  has_asked_ = false;
  return false;
}

}  // namespace heapsoak
