#include "watcher/driver.hpp"

#include "base/error.hpp"
#include "traffic/loopback.hpp"
#include "watcher/invocations.hpp"

namespace heapsoak {
namespace {

using namespace std::chrono_literals;

constexpr Duration longest_wait_for_rest = 400ms;
// The first may have begun before the work had ended, and leaves what has finalizers.
constexpr int collections_of_reading = 2;
// For a process that has answered, that has not been asked yet, and that has not answered.
constexpr Duration patience_with_collector = 10s;
constexpr Duration patience_with_newcomer = 500ms;
constexpr Duration patience_with_silence = 30ms;

// The one that it is given, or else the one at which it is ready.
int port_of(const WatchedProgram& program) {
  const Readiness& ready = program.order().command.ready;
  const bool names_port = ready.kind == ReadyKind::port || ready.kind == ReadyKind::http;
  return program.surroundings().port == 0 && names_port ? std::atoi(ready.words.at(1).c_str())
                                                        : program.surroundings().port;
}

void replace_number(std::string& text, const std::string& old, const std::string& number) {
  const auto is_digit_at = [&](std::size_t place) {
    return place < text.size() && std::isdigit(static_cast<unsigned char>(text[place])) != 0;
  };
  for (std::size_t at = 0; (at = text.find(old, at)) != std::string::npos; ++at) {
    if (!is_digit_at(at - 1) && !is_digit_at(at + old.size())) text.replace(at, old.size(), number);
  }
}

bool has_running_thread(const ProcessStat& process) {
  std::error_code gone;
  for (fs::directory_iterator task(fmt::format("/proc/{}/task", process.pid), gone);
       task != fs::directory_iterator(); task.increment(gone)) {
    const std::string stat = try_read_file(task->path() / "stat").value_or("");
    const std::size_t name_ends = stat.rfind(") ");
    if (name_ends != std::string::npos && (stat[name_ends + 2] == 'R' || stat[name_ends + 2] == 'D'))
      return true;
  }
  return false;
}

}  // namespace

void Driver::wait(Duration longest, const std::vector<int>& more) {
  std::vector<int> descriptors = deployment_.descriptors();
  descriptors.insert(descriptors.end(), more.begin(), more.end());
  link_.wait(descriptors, longest);
  deployment_.tend();
  // So that the supervisor does not take a long turn for a hang.
  if (monotonic_now() - last_word_ > 1s) send_news();
}

void Driver::send_news() {
  SupervisorLink::send(WatchNews{
      .program = {.own_port = owns_port_ ? port_ : 0, .places = deployment_.places().by_placeholder()}});
  last_word_ = monotonic_now();
}

bool Driver::listens_alone() {
  tree().update();
  // A container is reached through relays.
  std::vector<ProcessStat> started = deployment_.program().surroundings().neighbours();
  started.insert(started.end(), tree().processes().begin(), tree().processes().end());
  const Openings own = openings_of(started);
  std::vector<InetSocket> listeners = list_sockets().tcp;
  std::erase_if(listeners, [&](const InetSocket& each) { return !each.is_listening || each.port != port_; });
  return !listeners.empty() && std::ranges::all_of(listeners, [&](const InetSocket& each) {
    return own.sockets.contains(each.inode);
  });
}

void Driver::take_turn(const protocol::Command& turn) {
  port_ = port_of(deployment_.program());
  // It may be ready a moment before it listens.
  while (port_ != 0 && !(owns_port_ = owns_port_ || listens_alone()) && deployment_.age_ms() < 2000 &&
         !deployment_.end())
    wait(50ms);
  protocol::TurnDone done;
  if (turn.until_call > 0) {
    done.reading.failed_calls = run_load(turn) ? 0 : 1;
  } else {
    done.reading = read_at_rest();
  }
  // The last words of a program that has ended answer the turn.
  if (deployment_.end()) return;
  send_news();
  SupervisorLink::send_plain(protocol::Reply::turn_done, done);
}

bool Driver::run_load(const protocol::Command& turn) {
  CommandPlan command = deployment_.program().order().command;
  NamedLoad& own = command.loads.at(turn.until_call - 1);
  if (terms_.relay_port != 0) {
    const auto aim = [&](std::string& text) {
      replace_number(text, std::to_string(port_), std::to_string(terms_.relay_port));
    };
    std::ranges::for_each(own.words, aim);
    for (auto& setting : command.env) aim(setting.second);
  }
  std::optional<KeptProcess> load;
  try {
    load.emplace(plain_invocation(command, own.program, own.words), KeptProcess::Output::captured);
  } catch (const Error&) {
    return false;
  }
  for (; !load->first_status() && !link_.has_halted(turn) && !deployment_.end(); load->collect())
    wait(10ms, load->descriptors());
  if (load->first_status()) return load->first_status() == 0;
  for (Stopping stopping(*load, load_stop_rule); !load->last_status() && !stopping.is_overdue();
       load->collect()) {
    stopping.tend();
    wait(10ms, load->descriptors());
  }
  return true;
}

void Driver::wait_for_rest() {
  const Duration deadline = monotonic_now() + longest_wait_for_rest;
  for (int quiet_looks = 0; quiet_looks < 2 && monotonic_now() < deadline && !deployment_.end();) {
    wait(2ms);
    tree().update();
    quiet_looks = std::ranges::any_of(tree().processes(), has_running_thread) ? 0 : quiet_looks + 1;
  }
}

bool Driver::collect() {
  std::map<pid_t, Duration> deadlines;
  for (const auto& [pid, heap] : tree().runtimes().heaps()) {
    const bool is_new = asked_.insert(pid).second;
    deadlines[pid] = monotonic_now() + (is_new                    ? patience_with_newcomer
                                        : heap->owes_collection() ? patience_with_silence
                                                                  : patience_with_collector);
    heap->demand(collections_of_reading);
  }
  const auto is_awaited = [&](const auto& each) {
    return each.second->owes_collection() && monotonic_now() < deadlines[each.first];
  };
  for (int looks = 0; !deadlines.empty() && !deployment_.end(); ++looks) {
    tree().update();
    tree().measure();
    if (std::ranges::none_of(tree().runtimes().heaps(), is_awaited)) break;
    // A runtime that waits for work does not see that it is asked.
    if (owns_port_) traffic::connect_to_loopback(port_);
    wait(looks * looks * 1ms / 4);
    wait_for_rest();
  }
  return std::ranges::any_of(tree().runtimes().heaps(),
                             [](const auto& each) { return each.second->is_current(); });
}

Sample Driver::read_at_rest() {
  wait_for_rest();
  const bool collects = terms_.collects && !tree().runtimes().heaps().empty();
  const bool is_current = !collects || collect();
  Sample sample = deployment_.sample(Subject::Depth::in_full).value_or(Sample{});
  if (!is_current) sample.runtime_heap_bytes = sample.class_metadata_bytes = {};
  return sample;
}

}  // namespace heapsoak
