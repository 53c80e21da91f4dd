#include "traffic/replayer.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <list>
#include <map>

#include "base/clock.hpp"
#include "traffic/loopback.hpp"
#include "traffic/variables.hpp"

namespace heapsoak::traffic {
namespace {

using namespace std::chrono_literals;

constexpr Duration least_patience = 3s;
constexpr Duration longest_poll = 50ms;
constexpr Duration longest_pause = 2s;

// A request that is under way.
struct Flight {
  const Request& request;
  Request::Waits waits;
  bool is_last;             // on its connection
  std::vector<Part> turns;  // the last first
  Duration pause{};         // that follows it
  std::string heard;
  Duration deadline{};
  bool is_over = false;  // the deadline is then that of its pause
};

// One scene, once. Moves begin in their order, and each as soon as those that it followed have ended.
class Performance {
 public:
  Performance(const Recording& recording, const Script& script, const Given& given, Random& random,
              Replayed& outcome)
      : recording_(recording), script_(script), given_(given), random_(random), outcome_(outcome) {}

  bool play(const Scene& scene, const std::atomic<bool>& stops) {
    std::map<std::size_t, const Move*> last_of_connection;
    for (const Move& move : scene) last_of_connection[recording_.requests[move.item].connection] = &move;
    for (auto next = scene.begin(); next != scene.end() || !flights_.empty();) {
      if (stops) return false;
      if (next == scene.end() || !may_begin(recording_.requests[next->item])) {
        wait();
      } else {
        begin(*next, last_of_connection[recording_.requests[next->item].connection] == &*next,
              pause_after(recording_, script_, scene, *next));
        ++next;
      }
      std::erase_if(flights_,
                    [](const Flight& each) { return each.is_over && monotonic_now() >= each.deadline; });
    }
    return true;
  }

 private:
  bool may_begin(const Request& request) const {
    // A client that pauses between its requests holds up no other.
    const auto busy = static_cast<std::size_t>(std::ranges::count_if(
        flights_, [&](const Flight& each) { return !each.is_over || each.is_last || !script_.overlaps; }));
    if (busy >= (script_.overlaps ? recording_.most_at_once : 1)) return false;
    return std::ranges::none_of(flights_, [&](const Flight& each) {
      return each.request.connection == request.connection ||
             (each.request.ended <= request.began &&
              std::ranges::find_first_of(each.request.variables, request.variables) !=
                  each.request.variables.end());
    });
  }

  std::string value_of(std::size_t number) {
    const Variable& variable = recording_.variables[number];
    if (variable.sort == Variable::Sort::port) return std::to_string(given_.port);
    if (variable.sort == Variable::Sort::place) return given_.places.at(variable.prefix);
    if (variable.is_made_up() && !script_.keeps_values && !values_.contains(number))
      values_[number] = make_up(variable, random_);
    return values_.contains(number) ? values_[number] : variable.recorded;
  }

  // What is left on a connection is no answer to the next request.
  Descriptor& open_socket(std::size_t connection) {
    Descriptor& socket = sockets_[connection];
    std::string stale;
    if (socket && !hear(socket, stale)) socket = {};
    if (!socket) socket = connect_to_loopback(given_.port);
    return socket;
  }

  // False once it is closed.
  static bool hear(const Descriptor& socket, std::string& heard) {
    for (std::array<char, 65536> buffer;;) {
      const ssize_t got = ::recv(socket.get(), buffer.data(), buffer.size(), 0);
      if (got <= 0) return got < 0 && (errno == EAGAIN || errno == EINTR);
      heard.append(buffer.data(), got);
      if (static_cast<std::size_t>(got) < buffer.size()) return true;
    }
  }

  void begin(const Move& move, bool is_last, Duration pause) {
    const Request& request = recording_.requests[move.item];
    std::vector<Part> parts =
        parts_of(recording_, move, [&](std::size_t number) { return value_of(number); });
    if (request.protocol->compose != nullptr) parts = {{.text = request.protocol->compose(parts)}};
    std::ranges::reverse(parts);
    const bool stays = move.waits && request.waits == Request::Waits::briefly;
    Flight& flight = flights_.emplace_back(
        Flight{request, stays ? Request::Waits::for_reply : request.waits, is_last, std::move(parts), pause});
    flight.deadline = monotonic_now() + patience_with(request);
    if (!open_socket(request.connection)) return end(flight, false);
    tend(flight);
  }

  static Duration patience_with(const Request& request) {
    return std::max(least_patience, 5 * (request.ended - request.began));
  }

  void wait() {
    std::vector<pollfd> states;
    Duration until = monotonic_now() + longest_poll;
    for (const Flight& flight : flights_) {
      const bool sends = !flight.turns.back().text.empty();
      // One that leaves early reads nothing.
      const bool only_waits = flight.is_over || (!sends && flight.waits == Request::Waits::briefly);
      states.push_back({only_waits ? -1 : sockets_[flight.request.connection].get(),
                        static_cast<short>(POLLIN | (sends ? POLLOUT : 0))});
      until = std::min(until, flight.deadline);
    }
    const timespec longest{0, std::max(Duration{}, until - monotonic_now()).count()};
    ::ppoll(states.data(), states.size(), &longest, nullptr);
    const Duration now = monotonic_now();
    for (auto state = states.begin(); Flight & flight : flights_) {
      if (((state++)->revents != 0 || now >= flight.deadline) && !flight.is_over) tend(flight);
    }
  }

  // False if the connection is broken.
  bool say(Flight& flight) {
    Part& turn = flight.turns.back();
    if (turn.text.empty()) return true;
    const int socket = sockets_[flight.request.connection].get();
    const ssize_t sent = ::send(socket, turn.text.data(), turn.text.size(), MSG_NOSIGNAL);
    if (sent < 0) return errno == EAGAIN || errno == EINTR;
    if (!turn.text.erase(0, sent).empty()) return true;
    if (flight.waits == Request::Waits::half_closed) ::shutdown(socket, SHUT_WR);
    if (flight.waits == Request::Waits::briefly) flight.deadline = monotonic_now() + stay_of(flight.request);
    return true;
  }

  void tend(Flight& flight) {
    const Request& request = flight.request;
    if (request.protocol->compose == nullptr) return tend_turns(flight);
    const bool is_sound = say(flight);
    const bool is_late = monotonic_now() >= flight.deadline;
    if (is_sound && flight.turns.back().text.empty()) {
      if (flight.waits == Request::Waits::not_at_all) return end(flight, true, true);
      if (flight.waits == Request::Waits::briefly) return is_late ? end(flight, true) : void();
    }
    const bool is_open = hear(sockets_[request.connection], flight.heard) && is_sound;
    const std::optional<Reply> reply =
        flight.heard.empty()
            ? std::nullopt
            : request.protocol->read_reply(flight.heard, request.parts.front().text, !is_open);
    if (!reply) return !is_open || is_late ? end(flight, !is_open && request.status == 0) : void();
    for (const std::size_t number : request.variables) {
      const Variable& variable = recording_.variables[number];
      if (variable.sort != Variable::Sort::carried || &recording_.requests[variable.producer] != &request)
        continue;
      values_[number] = value_in(reply->text, variable).value_or(variable.recorded);
    }
    end(flight, reply->status == request.status || request.waits == Request::Waits::briefly,
        is_open && !reply->closes && flight.turns.back().text.empty());
  }

  void tend_turns(Flight& flight) {
    for (Descriptor& socket = sockets_[flight.request.connection];;) {
      const bool is_sound = say(flight);
      const std::size_t before = flight.heard.size();
      const bool is_open = hear(socket, flight.heard) && is_sound;
      const Part& turn = flight.turns.back();
      const Duration now = monotonic_now();
      if (flight.heard.size() > before) flight.deadline = now + turn.await.patience();
      const bool is_heard = turn.text.empty() && flight.heard.size() >= turn.await.bytes;
      if (is_open && !is_heard && now < flight.deadline) return;
      if (!is_open || !turn.text.empty() || flight.turns.size() == 1) {
        const bool has_said_all = turn.text.empty() && flight.turns.size() == 1;
        return end(flight, has_said_all && (turn.await.bytes == 0 || !flight.heard.empty()));
      }
      flight.heard.erase(0, turn.await.bytes);
      flight.turns.pop_back();
      flight.deadline = now + std::max(least_patience / 3, flight.turns.back().await.patience());
    }
  }

  void end(Flight& flight, bool is_as_recorded, bool may_go_on = false) {
    flight.is_over = true;
    flight.deadline = monotonic_now() + flight.pause;
    Replayed::Tally& tally = outcome_.steps[flight.request.step];
    ++tally.requests;
    tally.astray += is_as_recorded ? 0 : 1;
    if (!flight.is_last && may_go_on) return;
    if (flight.request.resets) reset_connection(sockets_[flight.request.connection]);
    sockets_.erase(flight.request.connection);
  }

  const Recording& recording_;
  const Script& script_;
  const Given& given_;
  Random& random_;
  Replayed& outcome_;
  std::map<std::size_t, std::string> values_;
  std::map<std::size_t, Descriptor> sockets_;
  std::list<Flight> flights_;
};

}  // namespace

Duration stay_of(const Request& request) {
  return std::clamp<Duration>(request.ended - request.began, 500us, 1s);
}

Duration pause_after(const Recording& recording, const Script& script, const Scene& scene, const Move& move) {
  if (!script.keeps_pauses) return {};
  const Request& request = recording.requests[move.item];
  const bool spans = !script.overlaps && &move != &scene.back();
  return std::clamp(spans ? recording.requests[(&move + 1)->item].began - request.ended : request.pause,
                    Duration{}, longest_pause);
}

Replayed replay(const Recording& recording, const Script& script, std::int64_t repeats, const Given& given,
                Random& random, const std::atomic<bool>& stops) {
  Replayed outcome{.steps = std::vector<Replayed::Tally>(recording.steps.size())};
  for (std::int64_t repeat = 0; repeat < repeats; ++repeat) {
    for (const Scene& scene : script.scenes) {
      if (!Performance(recording, script, given, random, outcome).play(scene, stops)) return outcome;
    }
  }
  outcome.is_whole = true;
  return outcome;
}

}  // namespace heapsoak::traffic
