#include "cli/signals.hpp"

#include <csignal>

namespace heapsoak::cli {
namespace {

JobRequests& signal_requests() {
  static JobRequests requests;
  return requests;
}

template <Request request>
void catch_as(int signal) {
  // It must exist before a handler can use it.
  signal_requests();
  std::signal(signal, [](int) { signal_requests().make(request); });
}

}  // namespace

void reload_at_hang_up() { catch_as<Request::reload>(SIGHUP); }

const JobRequests& requests_from_signals() {
  catch_as<Request::stop>(SIGINT);
  catch_as<Request::stop>(SIGTERM);
  // Under nohup it stays ignored.
  struct sigaction hang_up {};
  if (::sigaction(SIGHUP, nullptr, &hang_up) == 0 && hang_up.sa_handler == SIG_DFL)
    catch_as<Request::stop>(SIGHUP);
  return signal_requests();
}

}  // namespace heapsoak::cli
