#include "publish/page_maker.hpp"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <algorithm>
#include <csignal>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/log.hpp"

namespace heapsoak {
namespace {

constexpr unsigned most_seconds_for_page = 60;
constexpr Duration time_without_rest = std::chrono::milliseconds(50);

const HttpResponse not_made{.status = 503, .body = "The page could not be made just now.\n"};

[[noreturn]] void render_in_fork(const PageMaker::Render& render, int file) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::prctl(PR_SET_NAME, "heapsoak-page");
  std::signal(SIGALRM, SIG_DFL);
  ::alarm(most_seconds_for_page);
  // Workers and clients learn of an end when their descriptors close.
  ::dup2(file, STDOUT_FILENO);
  ::closefrom(STDERR_FILENO + 1);
  try {
    for (std::string& piece : render()) {
      if (!write_all(STDOUT_FILENO, std::string(std::move(piece)))) ::_exit(1);
    }
    ::_exit(0);
  } catch (const std::exception& error) {
    log::warn(fmt::format("A page could not be made: {}", error.what()));
    ::_exit(1);
  }
}

HttpResponse page_in(const Descriptor& file, const std::string& content_type) {
  struct stat status {};
  if (::fstat(file.get(), &status) != 0) return not_made;
  const auto bytes = static_cast<std::size_t>(status.st_size);
  void* page = ::mmap(nullptr, bytes, PROT_READ, MAP_SHARED, file.get(), 0);
  if (page == MAP_FAILED) return not_made;
  return {200,
          content_type,
          {static_cast<const char*>(page), bytes},
          std::shared_ptr<void>(page, [bytes](void* mapped) { ::munmap(mapped, bytes); })};
}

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
  const auto file = std::make_shared<Descriptor>(::memfd_create("heapsoak-answer", MFD_CLOEXEC));
  // A signal for the whole group must not reach this process's handlers in the fork.
  sigset_t blocked = {};
  sigset_t before = {};
  ::sigfillset(&blocked);
  ::sigdelset(&blocked, SIGALRM);
  ::pthread_sigmask(SIG_SETMASK, &blocked, &before);
  const pid_t child = *file ? ::fork() : -1;
  if (child == 0) render_in_fork(orders_.front().render, file->get());
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (child < 0) return deliver(not_made);
  child_ = child;
  loop_.watch_child(child, [this, file](const ChildExit& exit) {
    child_ = 0;
    deliver(exit.wait_status == 0 ? page_in(*file, content_type_) : not_made);
  });
}

void PageMaker::deliver(const HttpResponse& response) {
  for (const HttpReply& reply : orders_.front().waiting) reply(response);
  orders_.pop_front();
  // However many ask, a large page is being made for at most half of the time.
  rest_.after(std::max(monotonic_now() - began_ - time_without_rest, Duration{}), [this] { make_next(); });
}

}  // namespace heapsoak
