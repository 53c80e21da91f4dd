#include "publish/page_maker.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/log.hpp"

namespace heapsoak {
namespace {

constexpr unsigned most_seconds_for_page = 60;
constexpr Duration time_without_rest = std::chrono::milliseconds(50);

const HttpResponse not_made{.status = 503, .body = "The page could not be made just now.\n"};

// The fork sends the page's size, and then the page. A file in memory would count against the limit on files.
[[noreturn]] void render_in_fork(const PageMaker::Render& render, int pipe) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::prctl(PR_SET_NAME, "heapsoak-page");
  std::signal(SIGALRM, SIG_DFL);
  ::alarm(most_seconds_for_page);
  // Workers and clients learn of an end when their descriptors close.
  ::dup2(pipe, STDOUT_FILENO);
  ::closefrom(STDERR_FILENO + 1);
  try {
    std::vector<std::string> pieces = render();
    std::size_t size = 0;
    for (const std::string& piece : pieces) size += piece.size();
    if (::write(STDOUT_FILENO, &size, sizeof size) != sizeof size) ::_exit(1);
    for (std::string& piece : pieces) {
      if (!write_all(STDOUT_FILENO, std::string(std::move(piece)))) ::_exit(1);
    }
    ::_exit(0);
  } catch (const std::exception& error) {
    log::warn(fmt::format("A page could not be made: {}", error.what()));
    ::_exit(1);
  }
}

// It has a mapping of its own, so that its memory goes back with it.
class ArrivingPage {
 public:
  ArrivingPage() = default;
  ArrivingPage(const ArrivingPage&) = delete;
  ~ArrivingPage() {
    if (start_ != MAP_FAILED) ::munmap(start_, size_);
  }

  void take(std::string_view bytes) {
    // A write as short as the size arrives whole.
    if (size_ == 0 && bytes.size() >= sizeof size_) {
      std::memcpy(&size_, bytes.data(), sizeof size_);
      bytes.remove_prefix(sizeof size_);
      start_ = ::mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    }
    if (start_ != MAP_FAILED) filled_ += bytes.copy(static_cast<char*>(start_) + filled_, size_ - filled_);
  }

  bool is_whole() const { return start_ != MAP_FAILED && filled_ == size_; }
  std::string_view text() const { return {static_cast<const char*>(start_), size_}; }

 private:
  void* start_ = MAP_FAILED;
  std::size_t size_ = 0;
  std::size_t filled_ = 0;
};

}  // namespace

PageMaker::~PageMaker() {
  if (child_ == 0) return;
  loop_.forget_child(child_);
  ::kill(child_, SIGKILL);
  ::waitpid(child_, nullptr, 0);
}

void PageMaker::ask(const std::string& key, Render render, HttpReply reply) {
  auto order = std::ranges::find(orders_, key, &Order::key);
  if (order == orders_.end()) order = orders_.insert(order, {key, std::move(render), {}});
  if (order->waiting.size() >= HttpServer::most_connections) return reply(not_made);
  order->waiting.push_back(std::move(reply));
  if (!is_busy_) make_next();
}

void PageMaker::make_next() {
  is_busy_ = !orders_.empty();
  if (!is_busy_) return;
  began_ = monotonic_now();
  before_fork_();
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return deliver(not_made);
  Descriptor from_fork(ends[0]);
  const Descriptor to_here(ends[1]);
  // A signal for the whole group must not reach this process's handlers in the fork.
  sigset_t blocked = {};
  sigset_t before = {};
  ::sigfillset(&blocked);
  ::sigdelset(&blocked, SIGALRM);
  ::pthread_sigmask(SIG_SETMASK, &blocked, &before);
  const pid_t child = ::fork();
  if (child == 0) render_in_fork(orders_.front().render, to_here.get());
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (child < 0) return deliver(not_made);
  child_ = child;
  const auto page = std::make_shared<ArrivingPage>();
  reader_.emplace(loop_, std::move(from_fork), [page](std::string_view bytes) { page->take(bytes); });
  loop_.watch_child(child, [this, page](const ChildExit&) {
    child_ = 0;
    reader_->drain();
    reader_.reset();
    deliver(page->is_whole() ? HttpResponse{200, content_type_, page->text(), page} : not_made);
  });
}

void PageMaker::deliver(const HttpResponse& response) {
  for (const HttpReply& reply : orders_.front().waiting) reply(response);
  orders_.pop_front();
  // However many ask, a large page is being made for at most half of the time.
  rest_.after(std::max(monotonic_now() - began_ - time_without_rest, Duration{}), [this] { make_next(); });
}

}  // namespace heapsoak
