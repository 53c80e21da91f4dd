#include "watcher/load_reach.hpp"

#include <algorithm>

namespace heapsoak {
namespace {

using namespace std::chrono_literals;

// Of a core. Timers take less.
constexpr double share_of_idle_program = 0.05;
// A closed connection stays in the kernel's table for a minute.
constexpr Duration longest_between_reach_looks = 30s;
constexpr Duration longest_start = 1500ms;
constexpr int lowest_unprivileged_port = 1024;

void add_ports_in(const std::string& word, std::set<int>& ports) {
  constexpr const char* digits = "0123456789";
  for (std::size_t at = 0; (at = word.find_first_of(digits, at)) != std::string::npos;) {
    const std::size_t end = std::min(word.find_first_not_of(digits, at), word.size());
    const int number = end - at <= 5 ? std::stoi(word.substr(at, end - at)) : 0;
    if (number >= lowest_unprivileged_port || (at > 0 && word[at - 1] == ':')) ports.insert(number);
    at = end;
  }
}

std::set<int> listening_ports_of(const Openings& owner, const Sockets& sockets) {
  std::set<int> ports;
  for (const InetSocket& each : sockets.tcp) {
    if (each.is_listening && owner.sockets.contains(each.inode)) ports.insert(each.port);
  }
  return ports;
}

bool is_owned_by(const Openings& owner, const std::vector<InetSocket>& sockets, bool is_listening) {
  return std::ranges::any_of(sockets, [&](const InetSocket& each) {
    return each.is_listening == is_listening && owner.sockets.contains(each.inode);
  });
}

}  // namespace

LoadReach::LoadReach(const CommandPlan& command, int port) {
  for (const NamedLoad& load : command.loads) {
    for (const std::string& word : load.words) add_ports_in(word, named_ports_);
  }
  // A service may be what listens there.
  aims_at_its_port_ = port != 0 && named_ports_.contains(port) && command.services.empty();
  if (port != 0) named_ports_.insert(port);
}

bool LoadReach::shows_connection(const Look& look) {
  const std::set<int> ports = listening_ports_of(look.program, look.sockets);
  bool is_new = false;
  for (const InetSocket& each : look.sockets.tcp) {
    if (each.is_listening || !(ports.contains(each.port) || ports.contains(each.peer_port))) continue;
    const int peer = ports.contains(each.port) ? each.peer_port : each.port;
    if (!first_) earlier_peers_.insert(peer);
    is_new = is_new || !earlier_peers_.contains(peer);
  }
  // The check's own connection may be accepted, and answered, after the first look.
  return first_ &&
         (is_new || look.accepted.value_or(0) > first_->accepted.value_or(0) + 1 ||
          (last_->time > first_->time && look.served_bytes.value_or(0) > last_->served_bytes.value_or(0)));
}

int LoadReach::strangers_port_in(const Look& look) const {
  std::set<int> wanted = named_ports_;
  for (const InetSocket& each : look.sockets.tcp) {
    if (!each.is_listening && look.load.sockets.contains(each.inode)) wanted.insert(each.peer_port);
  }
  for (const Openings* owner : {&look.program, &look.load, &look.neighbours}) {
    for (const int port : listening_ports_of(*owner, look.sockets)) wanted.erase(port);
  }
  const auto stranger = std::ranges::find_if(look.sockets.tcp, [&](const InetSocket& each) {
    return each.is_listening && wanted.contains(each.port);
  });
  return stranger != look.sockets.tcp.end() ? stranger->port : 0;
}

void LoadReach::add(const Look& look) {
  next_look_ = look.time + std::clamp<Duration>(look.time / 4, 250ms, longest_between_reach_looks);
  if (shows_connection(look)) reach_ = Reach::shown;
  Look kept{.time = look.time,
            .cpu = look.cpu,
            .program = {.place_in_files = look.program.place_in_files},
            .accepted = look.accepted,
            .served_bytes = look.served_bytes,
            .files_opened = look.files_opened};
  const std::optional<Look> before = std::exchange(last_, kept);
  if (!first_) first_ = kept;
  if (!before || reach_ == Reach::shown || look.program.processes == 0) return;
  if (look.cpu - before->cpu > share_of_idle_program * (look.time - before->time))
    busy_time_ += look.time - before->time;
  if (look.cpu != before->cpu) last_run_time_ = look.time;
  if (look.files_opened != before->files_opened ||
      look.program.place_in_files != before->program.place_in_files)
    last_file_time_ = look.time;
  // It may take its work from a queue, or by datagrams.
  const bool connects = is_owned_by(look.program, look.sockets.tcp, false);
  const bool has_datagrams =
      is_owned_by(look.program, look.sockets.udp, false) || look.program.takes_unix_datagrams;
  has_other_way_ =
      has_other_way_ || look.program.is_partial || has_datagrams || (connects && !aims_at_its_port_);
  const bool listens_on_tcp = is_owned_by(look.program, look.sockets.tcp, true);
  const bool may_work_otherwise = look.program.awaits_files || 2 * last_file_time_ > look.time ||
                                  2 * busy_time_ > look.time ||
                                  (!look.accepted && look.program.listens_on_unix_socket);
  if (const int port = strangers_port_in(look); port != 0) strangers_port_ = port;
  const bool listens = listens_on_tcp || look.program.listens_on_unix_socket;
  // By whatever way work came, it would have to run for it.
  const bool has_slept = last_run_time_ < longest_start && look.time > 2 * longest_start;
  const bool is_unused = !has_other_way_ && (aims_at_its_port_ || (listens && !may_work_otherwise));
  reach_ = strangers_port_ != 0 && (!has_other_way_ || has_slept) ? Reach::stranger
           : is_unused || has_slept                               ? Reach::never
                                                                  : Reach::unknown;
}

void LoadReach::describe(ProgramState& state) const {
  state.reach = reach_;
  state.strangers_port = reach_ == Reach::stranger ? strangers_port_ : 0;
}

}  // namespace heapsoak
