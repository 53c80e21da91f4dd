// A step is a sort of request, of those that a relay has recorded.
#include <fmt/format.h>

#include <random>
#include <thread>

#include "base/harmless.hpp"
#include "base/log.hpp"
#include "base/process.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"
#include "experiments/isolate/kinds/command_bench.hpp"
#include "traffic/relay.hpp"
#include "traffic/replayer.hpp"
#include "traffic/stories.hpp"

namespace heapsoak::isolate {
namespace {

// A load that has sent enough by then is not started again.
constexpr double least_seconds_of_recording = 3;
// Of the time that is left. A load that still runs is stopped.
constexpr double most_share_of_recording = 0.12;
constexpr Duration longest_wait_for_work = std::chrono::milliseconds(400);
constexpr std::size_t enough_messages = 2000;
constexpr std::size_t requests_for_each_step = 10;
constexpr std::size_t smallest_excerpt = 400;
constexpr std::size_t largest_first_excerpt = 2000;
constexpr std::size_t growth_of_excerpts = 6;
constexpr double fewest_paced_repeats = 30;

// A client may also take its password from a variable of any name, or from heapsoak's own environment.
traffic::Secrets secrets_of_load(const CommandPlan& command) {
  traffic::Secrets secrets{command.secrets(), command.env};
  for (const std::string& line : environment_with({})) {
    const std::string name = line.substr(0, line.find('='));
    const std::string value = line.substr(line.find('=') + 1);
    if (names_secret(name)) secrets.variables.try_emplace(name, value);
    if (names_secret(name) && !is_plainly_harmless(value) && !value.starts_with('/'))
      secrets.values.push_back(value);
    if (value.find("://") != std::string::npos) mask_secrets(value, &secrets.values);
  }
  return secrets;
}

class TrafficBench : public CommandBench {
 public:
  using CommandBench::CommandBench;

  // Gives why there is nothing to replay, if so.
  std::string record() {
    traffic::Relay relay({});
    start(launch_with_relay(relay.port()));
    const std::optional<Sample> before = is_alive() ? read() : std::nullopt;
    if (!is_alive()) return fmt::format("When it was started again, the process {}.", state_.end->cause);
    if (own_port() == 0)
      return "The program was not seen to listen on {port}, or on the port of its readiness check, so nothing could be recorded.";
    relay.start(own_port());
    const traffic::Given to_load{relay.port(), given().places, secrets_};
    const double left = seconds_left();
    const auto has_taken = [&](double seconds) { return seconds_left() < left - seconds; };
    const auto must_end = [&] {
      // What a load does as it is stopped is none of its work.
      if (has_taken(most_share_of_recording * left)) relay.stop_recording();
      return relay.is_full();
    };
    while (is_alive() && !must_end() &&
           (!has_taken(least_seconds_of_recording) || relay.messages() < enough_messages))
      run_load(0, must_end);
    const std::vector<traffic::Wire> wires = relay.finish();
    if (const std::optional<Sample> after = before && is_alive() ? read() : std::nullopt)
      material_.recorded = followed_.gain_of(*before, *after);
    stop();
    recording_ = traffic::read_recording(wires, to_load, traffic::Relay::Limits().messages);
    if (recording_.requests.size() > recording_.encrypted_connections) return {};
    return recording_.encrypted_connections > 0
               ? "The load uses TLS, which cannot be replayed."
               : "Nothing came through the relay: the load must connect by TCP to 127.0.0.1, at the port that its words give.";
  }

  void lay_out() {
    using Waits = traffic::Request::Waits;
    for (const traffic::Request& request : recording_.requests) {
      const auto is_made_up = [&](std::size_t each) { return recording_.variables[each].is_made_up(); };
      material_.items.push_back({request.step, std::ranges::any_of(request.variables, is_made_up),
                                 request.waits == Waits::briefly});
    }
    material_.steps = traffic::steps_by_story(recording_);
    leaves_early_.resize(recording_.steps.size());
    for (const Material::Item& item : material_.items) leaves_early_[item.step] = item.leaves_early;
    for (std::size_t size = std::clamp(requests_for_each_step * material_.steps.size(), smallest_excerpt,
                                       largest_first_excerpt);
         ; size *= growth_of_excerpts) {
      traffic::Excerpt excerpt = traffic::excerpt_of(recording_, size);
      if (!material_.scopes.empty() && excerpt.requests.size() <= material_.scopes.back().items.size()) break;
      material_.scopes.push_back({std::move(excerpt.requests), std::move(excerpt.leads)});
    }
    add_paced_scope();
    material_.surroundings = [this](std::size_t item, const std::set<std::size_t>& steps) {
      return traffic::surroundings_of(recording_, item, steps);
    };
    material_.enders = [this](std::size_t step) { return traffic::enders_of(recording_, step); };
    material_.grain_bytes = followed_.grain_bytes;
    material_.givers = [this](const Move& move) { return traffic::givers_of(recording_, move); };
    material_.optional_parts = [this](std::size_t item) {
      std::vector<std::size_t> places;
      for (std::size_t place = 0; place < recording_.requests[item].parts.size(); ++place) {
        if (recording_.requests[item].parts[place].is_optional) places.push_back(place);
      }
      return places;
    };
    std::vector<Duration> times;
    times.reserve(recording_.requests.size());
    for (const traffic::Request& request : recording_.requests)
      times.push_back(request.ended - request.began);
    std::ranges::sort(times);
    usual_longest_ = std::min(times[times.size() * 9 / 10], longest_wait_for_work);
    const double seconds = to_seconds(recording_.length);
    if (followed_.bytes_rate) material_.expected_bytes = *followed_.bytes_rate * seconds;
    if (followed_.count_rate) material_.expected_count = *followed_.count_rate * seconds;
  }

  const traffic::Recording& recording() const { return recording_; }

  std::string name_of_step(std::size_t step) const override {
    const std::string name = printable(filter_.mask(recording_.steps[step]));
    if (leaves_early_[step]) return name + ", left early";
    return std::ranges::count(recording_.steps, recording_.steps[step]) > 1 ? name + ", awaited" : name;
  }

  void describe(const Script& script, Cause& cause) const override {
    for (const Move& move : script.scenes.front()) {
      cause.steps.push_back(printable(filter_.mask(traffic::describe_move(recording_, move))));
      cause.has_unread_bytes =
          cause.has_unread_bytes || recording_.requests[move.item].protocol == &traffic::opaque_protocol;
    }
    // Where requests are not known, neither is leaving before a reply.
    if (cause.has_unread_bytes) cause.needs_early_leave.reset();
  }

  traffic::Reproducer reproducer_of(const Script& script, const std::string& summary) const override {
    return traffic::write_reproducer(recording_, script, summary, secrets_);
  }

 private:
  traffic::Given given() const {
    traffic::Given given{own_port(), state_.program->places};
    given.places.erase(port_placeholder);
    return given;
  }

  // For a program that needs the time between two requests, as to finish what the first has begun.
  void add_paced_scope() {
    Material::Scope paced = material_.scopes.front();
    paced.keeps_pauses = true;
    const double seconds = to_seconds(recording_.length) * static_cast<double>(paced.items.size()) /
                           static_cast<double>(material_.items.size());
    if (seconds < seconds_left() / fewest_paced_repeats) material_.scopes.push_back(paced);
  }

  // A program may go on with what a client that has gone had asked for.
  bool may_leave_work_behind() const {
    const auto leaves = [&](const Move& move) {
      return material_.items[move.item].leaves_early ||
             recording_.requests[move.item].protocol == &traffic::opaque_protocol;
    };
    return std::ranges::any_of(script_.scenes,
                               [&](const Scene& each) { return std::ranges::any_of(each, leaves); });
  }

  // In a thread, since the loop must go on reading what the program prints.
  std::optional<Gain> perform(std::int64_t repeats) override {
    if (own_port() == 0) return std::nullopt;
    const traffic::Given to_replay = given();
    std::atomic<bool>& stops = must_stop_;
    stops = false;
    const double left = seconds_left();
    traffic::Replayed replayed;
    Timer deadline(runner_.loop());
    deadline.after(from_seconds(seconds_left()), [&] { stops = true; });
    {
      std::jthread replayer([&](const std::stop_token& interrupted) {
        const std::stop_callback at_interruption(interrupted, [&] { stops = true; });
        replayed = traffic::replay(recording_, script_, repeats, to_replay, random_, stops);
        runner_.loop().post(runner_.resume());
      });
      runner_.wait();
    }
    if (!replayed.is_whole) return std::nullopt;
    Gain gain{.seconds = left - seconds_left()};
    if (may_leave_work_behind()) wait_for(usual_longest_);
    for (std::size_t step = 0; step < replayed.steps.size(); ++step) {
      if (2 * replayed.steps[step].astray > replayed.steps[step].requests) gain.astray.insert(step);
    }
    return gain;
  }

  traffic::Recording recording_;
  Duration usual_longest_{};        // of its requests
  std::vector<bool> leaves_early_;  // by step
  traffic::Secrets secrets_ = secrets_of_load(command_);
  SecretFilter filter_{secrets_.values};
  // Not the plan's seed: what an earlier run has left in a database would have the same ids.
  Random random_{std::random_device()()};
};

}  // namespace

std::unique_ptr<Workbench> workbench_of_traffic(const CellOrder& order, experiments::Runner& runner,
                                                Isolation& isolation) {
  log::info(fmt::format("{}: recording its load", order.workload.name));
  auto bench = std::make_unique<TrafficBench>(order, runner);
  if (const std::string obstacle = bench->record(); !obstacle.empty()) {
    isolation.notes.push_back(obstacle + " Named `loads` in a config can be searched instead.");
    return nullptr;
  }
  bench->lay_out();
  isolation.recorded_requests = std::ssize(bench->recording().requests);
  if (const std::size_t encrypted = bench->recording().encrypted_connections; encrypted > 0)
    isolation.notes.push_back(
        fmt::format("The replay leaves out {} with TLS.", format_count(encrypted, "connection")));
  return bench;
}

}  // namespace heapsoak::isolate
