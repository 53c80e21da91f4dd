#include "watcher/ready_check.hpp"

#include <algorithm>
#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "watcher/invocations.hpp"

namespace heapsoak {

ReadyCheck::ReadyCheck(const CommandPlan& command, const std::vector<int>& free_ports)
    : command_(command), patience_(command.ready.timeout / 10), process_output_(command.secrets()) {
  const Readiness& ready = command.ready;
  if (ready.kind == ReadyKind::output)
    last_failure_ = fmt::format("it had not printed '{}'", printable(mask_unclear(ready.words.at(0))));
  if (ready.kind == ReadyKind::command) last_failure_ = "the check's command had not ended";
  if (ready.kind != ReadyKind::port && ready.kind != ReadyKind::http) return;
  const std::string& host = ready.words.at(0);
  const std::string shown_host = host.empty() ? "localhost" : host;
  place_ = (host.find(':') != std::string::npos ? "[" + host + "]" : shown_host) + ":" + ready.words.at(1);
  url_ = fmt::format("http://{}{}", place_, ready.kind == ReadyKind::http ? ready.words.at(2) : "");
  net::Attempt early("http://" + place_, net::Attempt::Goal::connection, std::chrono::seconds(1));
  std::optional<net::Attempt::Outcome> outcome;
  while (!outcome) outcome = early.step(10);
  if (outcome->code == CURLE_COULDNT_RESOLVE_HOST) fail("cannot look up {}", place_);
  if (outcome->code == CURLE_OK && std::ranges::count(free_ports, std::atoi(ready.words.at(1).c_str())) == 0)
    fail("something listens on {} already, and would be taken for the program", place_);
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
  const bool asks = command_.ready.kind == ReadyKind::http;
  if (!attempt_)
    attempt_.emplace(url_, asks ? net::Attempt::Goal::answer : net::Attempt::Goal::connection, patience_);
  const std::optional<net::Attempt::Outcome> outcome = attempt_->step();
  if (!outcome) return false;
  attempt_.reset();
  if (outcome->code == CURLE_OK && outcome->status < 400) return true;
  if (outcome->code == CURLE_OK)
    return give_up_attempt(
        fmt::format("{} answered with status {}", printable(mask_unclear(url_)), outcome->status));
  if (outcome->code == CURLE_COULDNT_CONNECT)
    return give_up_attempt(fmt::format("nothing listened on {}", place_), {});
  if (outcome->code != CURLE_OPERATION_TIMEDOUT)
    return give_up_attempt(fmt::format("{} did not answer in HTTP", printable(mask_unclear(url_))));
  // A server that is starting may never answer an early request, and a slow one needs longer for each.
  patience_ *= 2;
  return give_up_attempt(fmt::format("{} had not answered", printable(mask_unclear(url_))));
}

bool ReadyCheck::command_succeeds() {
  if (!process_) {
    process_.emplace(plain_invocation(command_, command_.ready.words.at(0), command_.ready.words),
                     KeptProcess::Output::captured);
  }
  process_output_.append(process_->collect());
  const std::optional<int> status = process_->first_status();
  if (!status) return false;
  process_.reset();
  const std::string output = process_output_.take();
  return *status == 0 || give_up_attempt(fmt::format("the check's command {}{}", describe_exit(*status),
                                                     output.empty() ? "" : ": " + output));
}

bool ReadyCheck::give_up_attempt(std::string failure, Duration pause) {
  last_failure_ = std::move(failure);
  next_attempt_ = monotonic_now() + pause;
  return false;
}

}  // namespace heapsoak
