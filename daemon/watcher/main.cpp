#include <sys/prctl.h>

#include <csignal>

#include "base/descendants.hpp"
#include "base/host_protocol.hpp"
#include "base/inherited.hpp"
#include "watcher/host_watch.hpp"
#include "watcher/watch.hpp"

int main(int count, char** words) {
  using namespace heapsoak;
  raise_descriptor_limit();
  // For what a keeper leaves, should it be killed.
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  int status = 0;
  int stop_signal = 0;
  try {
    if (count > 1 && words[1] == std::string_view(protocol::host_flag)) {
      watch_host();
      return 0;
    }
    SupervisorLink link;
    try {
      watch(link);
    } catch (const std::exception& error) {
      SupervisorLink::send(protocol::Reply::refused, std::string_view(error.what()).substr(0, 4096));
      status = 2;
    }
  } catch (const Dismissal& dismissal) {
    stop_signal = dismissal.signal;
    status = 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "heapsoak-watcher: %s\n", error.what());
    return 2;
  }
  kill_own_descendants();
  if (stop_signal == SIGTERM || stop_signal == SIGINT) {
    sigset_t none;
    ::sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
    ::raise(stop_signal);
  }
  return status;
}
