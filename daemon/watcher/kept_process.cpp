#include "watcher/kept_process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/descendants.hpp"
#include "base/error.hpp"
#include "base/namespaces.hpp"
#include "container/keeper_protocol.hpp"

namespace heapsoak {
namespace {

// The keeper sends one with the id, and a process that cannot go on sends one with the cause.
struct StartNotice {
  pid_t pid = 0;
  int error = 0;
};

using container::EndNotice;

// The keeper's own descriptors, above all that its process is given.
int ends_descriptor = -1;
int start_descriptor = -1;

template <typename Notice>
void notify(int descriptor, const Notice& notice) {
  write_all(descriptor, {reinterpret_cast<const char*>(&notice), sizeof notice});
}

[[noreturn]] void report_errno() {
  notify(start_descriptor, StartNotice{.error = errno});
  ::_exit(127);
}

[[noreturn]] void execute(const Invocation& invocation) {
  // A session of its own, so that it can signal its group and hit nothing else.
  ::setsid();
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  apply(invocation.signals);
  if (!invocation.cgroup.empty())
    write_all(::open((invocation.cgroup / "cgroup.procs").c_str(), O_WRONLY | O_CLOEXEC), "0");
  const InheritedDescriptorLimit limit;
  if (invocation.directory.empty() || ::chdir(invocation.directory.c_str()) == 0) {
    ::execvpe(invocation.program.c_str(), pointers_to(invocation.words).data(),
              pointers_to(invocation.environment).data());
  }
  report_errno();
}

// False once no child is left.
bool report_ends() {
  while (true) {
    const EndNotice notice = container::reap_child();
    if (notice.pid <= 0) return notice.pid == 0;
    notify(ends_descriptor, notice);
  }
}

[[noreturn]] void keep(const Invocation& invocation, pid_t owner) noexcept {
  sigset_t signals;
  ::sigfillset(&signals);
  ::sigprocmask(SIG_SETMASK, &signals, nullptr);
  // Out of its owner's group, so that it survives a kill of that, and can clean up.
  ::setpgid(0, 0);
  ::prctl(PR_SET_NAME, "heapsoak-keeper");
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  ::prctl(PR_SET_PDEATHSIG, SIGQUIT);
  if (::getppid() != owner) ::_exit(0);
  const pid_t first = ::fork();
  if (first < 0) report_errno();
  if (first == 0) execute(invocation);
  notify(start_descriptor, StartNotice{.pid = first});
  ::close(start_descriptor);
  for (const auto& each : invocation.descriptors) ::close(each.first);
  ::sigemptyset(&signals);
  ::sigaddset(&signals, SIGCHLD);
  ::sigaddset(&signals, SIGQUIT);
  while (report_ends() && ::sigwaitinfo(&signals, nullptr) != SIGQUIT) continue;
  kill_own_descendants();
  ::_exit(0);
}

void keep_only(int output, int ends, int start, const std::map<int, int>& passed) {
  if (output >= 0) {
    ::dup2(output, STDOUT_FILENO);
    ::dup2(output, STDERR_FILENO);
  }
  int highest = std::max(ends, start);
  for (const auto& [number, own] : passed) highest = std::max({highest, number, own});
  ends_descriptor = ::dup3(ends, highest + 1, O_CLOEXEC);
  start_descriptor = ::dup3(start, highest + 2, O_CLOEXEC);
  // By way of copies, since one's new number may be another's old one.
  int copy = start_descriptor;
  for (const auto& each : passed) ::dup2(each.second, ++copy);
  for (int number = STDERR_FILENO + 1; number <= highest; ++number) ::close(number);
  copy = start_descriptor;
  for (const auto& each : passed) ::dup2(++copy, each.first);
  ::closefrom(start_descriptor + 1);
}

Descriptor without_blocking(Descriptor descriptor) {
  ::fcntl(descriptor.get(), F_SETFL, O_NONBLOCK);
  return descriptor;
}

}  // namespace

KeptProcess::KeptProcess(const Invocation& invocation, Output output) : container_(invocation.container) {
  if (container_ != nullptr) {
    start_in_container(invocation);
    return;
  }
  Pipe ends;
  Pipe start;
  Pipe printed;
  const pid_t owner = ::getpid();
  keeper_ = ::fork();
  if (keeper_ < 0) fail_errno("cannot start {}", invocation.program.string());
  if (keeper_ == 0) {
    keep_only(output == Output::captured ? printed.write.get() : -1, ends.write.get(), start.write.get(),
              invocation.descriptors);
    keep(invocation, owner);
  }
  start.write = {};
  for (StartNotice notice; ::read(start.read.get(), &notice, sizeof notice) == sizeof notice;) {
    inner_id_of_first_ = first_ = notice.pid;
    if (notice.error == 0) continue;
    stop_keeper();
    fail("cannot start {}: {}", invocation.program.string(), std::strerror(notice.error));
  }
  ends_ = without_blocking(std::move(ends.read));
  if (output == Output::captured) output_ = without_blocking(std::move(printed.read));
}

void KeptProcess::start_in_container(const Invocation& invocation) {
  // The keeper is small, and its children stay where it is.
  if (!invocation.cgroup.empty())
    write_all(Descriptor(::open((invocation.cgroup / "cgroup.procs").c_str(), O_WRONLY | O_CLOEXEC)).get(),
              std::to_string(container_->keeper()));
  Pipe ends;
  Pipe printed;
  const container::Container::Process started =
      container_->start(invocation.words, invocation.environment, printed.write.get(), ends.write.get());
  keeper_ = container_->keeper();
  first_ = started.pid;
  inner_id_of_first_ = started.inner_id;
  ends_ = without_blocking(std::move(ends.read));
  output_ = without_blocking(std::move(printed.read));
}

KeptProcess::~KeptProcess() {
  // That keeper ends with its container.
  if (container_ == nullptr) stop_keeper();
}

void KeptProcess::signal(pid_t pid, int signal) const {
  if (container_ == nullptr) ::kill(pid, signal);
  if (container_ != nullptr) container_->signal(inner_id_of(pid), signal);
}

void KeptProcess::signal_all(int signal) const {
  if (container_ == nullptr) signal_descendants(keeper_, signal);
  if (container_ != nullptr) container_->signal(-1, signal);
}

void KeptProcess::stop_keeper() {
  // It may be waiting to write.
  ends_ = {};
  ::kill(keeper_, SIGQUIT);
  ::kill(keeper_, SIGCONT);
  ::waitpid(keeper_, nullptr, 0);
}

std::vector<int> KeptProcess::descriptors() const { return {ends_.get(), output_.get()}; }

std::string KeptProcess::collect() {
  for (EndNotice notice; ends_;) {
    const ssize_t got = ::read(ends_.get(), &notice, sizeof notice);
    if (got < 0) break;
    if (got == 0) {
      ends_ = {};
      // With a keeper that was killed, its process is too.
      if (!first_status_) first_status_ = last_status_ = SIGKILL;
      break;
    }
    if (notice.pid == inner_id_of_first_ && !first_status_) {
      first_status_ = notice.status;
    } else if (WIFSIGNALED(notice.status) && probe::is_crash_signal(WTERMSIG(notice.status))) {
      crashed_orphans_.push_back({notice.pid, WTERMSIG(notice.status)});
    }
    last_status_ = notice.status;
    cpu_time_ += notice.cpu_time;
    peak_resident_bytes_ = std::max(peak_resident_bytes_, notice.peak_resident_bytes);
  }
  // As much as a pipe holds, so that all is read that came before an end.
  std::array<char, 65536> buffer;
  const ssize_t got = output_ ? ::read(output_.get(), buffer.data(), buffer.size()) : -1;
  if (got == 0) output_ = {};
  return {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(got, 0))};
}

}  // namespace heapsoak
