// The first process of a container. It starts what heapsoak asks for, and tells of their ends. When heapsoak
// hangs up or dies it exits, and the kernel then kills all else in the container.
#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/un.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "container/keeper_protocol.hpp"

namespace heapsoak::container {
namespace {

class Keeper {
 public:
  explicit Keeper(int door) {
    sigset_t signals;
    ::sigemptyset(&signals);
    for (const int each : {SIGCHLD, SIGTERM, SIGPIPE}) ::sigaddset(&signals, each);
    ::sigprocmask(SIG_SETMASK, &signals, nullptr);
    watched_ = {{::signalfd(-1, &signals, SFD_CLOEXEC), POLLIN}, {door, POLLIN}};
  }

  void run() {
    while (::poll(watched_.data(), watched_.size(), -1) >= 0 || errno == EINTR) {
      if (watched_.front().revents != 0 && !take_signal()) return;
      for (std::size_t index = 1; index < watched_.size(); ++index) {
        if (watched_[index].revents == 0 || answer(watched_[index].fd)) continue;
        if (index == 1) return;
        ::close(watched_[index].fd);
        watched_[index].fd = -1;
      }
    }
  }

 private:
  // False if the engine wants the container to stop.
  bool take_signal() {
    signalfd_siginfo signal{};
    if (::read(watched_.front().fd, &signal, sizeof signal) < 0) return true;
    EndNotice notice;
    while ((notice = reap_child()).pid > 0 && ::write(ends_, &notice, sizeof notice) != 0) continue;
    if (notice.pid < 0) {
      ::close(ends_);
      ends_ = -1;
    }
    return signal.ssi_signo != SIGTERM || signal.ssi_pid != 0;
  }

  [[noreturn]] static void execute(Packet& request, int channel, int failure) {
    std::vector<char*> words;
    for (std::size_t at = 0; at < request.text.size(); at += std::strlen(&request.text[at]) + 1) {
      if (std::ssize(words) < request.head.numbers[0]) {
        words.push_back(&request.text[at]);
      } else {
        ::putenv(&request.text[at]);
      }
    }
    words.push_back(nullptr);
    ::setsid();
    sigset_t none;
    ::sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
    send_packet(channel, {{.numbers = {0, ::getpid()}}});
    ::execvp(words.front(), words.data());
    ::_exit(::write(failure, &errno, sizeof errno) < 0 ? 126 : 127);
  }

  // Gives an errno.
  int start(Packet& request, int channel) {
    // Programs may log to those of the first process.
    for (const int number : {STDOUT_FILENO, STDERR_FILENO}) ::dup2(request.descriptors.at(0), number);
    ::close(request.descriptors.at(0));
    ::close(ends_);
    ends_ = request.descriptors.at(1);
    std::array<int, 2> failure{};
    const pid_t child = ::pipe2(failure.data(), O_CLOEXEC) == 0 ? ::fork() : -1;
    if (child == 0) execute(request, channel, failure[1]);
    int error = child < 0 ? errno : 0;
    if (child < 0) send_packet(channel, {});
    ::close(failure[1]);
    while (child > 0 && ::read(failure[0], &error, sizeof error) < 0 && errno == EINTR) continue;
    ::close(failure[0]);
    return error;
  }

  // False if the other end has gone.
  bool answer(int channel) {
    std::optional<Packet> request = receive_packet(channel, longest_text);
    if (!request) return false;
    const auto [first, second, third] = request->head.numbers;
    Packet reply;
    int made = -1;
    switch (request->head.ask) {
      case Ask::root:
        made = ::open("/", O_PATH | O_CLOEXEC);
        break;
      case Ask::socket:
        made = ::socket(first, second | SOCK_CLOEXEC, third);
        break;
      case Ask::channel:
        watched_.push_back({request->descriptors.at(0), POLLIN});
        break;
      case Ask::start:
        reply.head.numbers[0] = start(*request, channel);
        break;
      case Ask::signal:
        ::kill(first, second);
        break;
    }
    if (made >= 0) reply.descriptors = {made};
    const bool is_sent = send_packet(channel, reply);
    ::close(made);
    return is_sent;
  }

  std::vector<pollfd> watched_;  // the signals, the door, and then further channels
  int ends_ = -1;
};

int keep_container() {
  // A signal to all must not leave the container.
  if (::getpid() != 1) {
    std::fputs("the engine gives the container no process ids of its own\n", stderr);
    return 1;
  }
  sockaddr_un address{.sun_family = AF_UNIX};
  std::snprintf(address.sun_path, sizeof address.sun_path, "%s/%s", door_folder, door_name);
  const int door = ::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
  if (::connect(door, reinterpret_cast<sockaddr*>(&address), sizeof address) != 0) {
    std::perror("the container cannot reach heapsoak, as on another machine or in a virtual one");
    return 1;
  }
  Keeper(door).run();
  return 0;
}

}  // namespace
}  // namespace heapsoak::container

int main() try { return heapsoak::container::keep_container(); } catch (const std::exception& error) {
  std::fprintf(stderr, "heapsoak-keeper: %s\n", error.what());
  return 1;
}
