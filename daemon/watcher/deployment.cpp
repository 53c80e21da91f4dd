#include "watcher/deployment.hpp"

#include <fmt/core.h>

namespace heapsoak {
namespace {

// A service that is shutting down drops its clients first, and the program may end of that at once.
constexpr Duration time_for_service_to_follow = std::chrono::milliseconds(750);

// Whatever has become of its services.
bool is_programs_own(const ProcessEnd& end) {
  return end.kind == EndKind::memory_limit || end.kind == EndKind::unable ||
         probe::is_crash_signal(signal_number(end.scene.signal));
}

}  // namespace

Deployment::Deployment(WatchOrder order, ClockKind clock) : order_(std::move(order)), clock_(clock) {
  start_what_is_due();
}

void Deployment::start_what_is_due() {
  if (program_ || end_ || is_stopping_ || (!services_.empty() && !services_.back().is_ready())) return;
  const CommandPlan& command = order_.command;
  if (const std::size_t next = services_.size(); next < command.services.size()) {
    const CommandPlan& service = command.services[next];
    const Placeholders told = service.given_placeholders();
    places_.let_go(told.contains(dir_placeholder) ? command.placeholders() : told);
    places_.let_go({port_placeholder_of(service.name)});
    services_.emplace_back(filled_.services[next], Service::Role::stays, "its service " + service.name,
                           service.image ? std::make_unique<Berth>(order_, service, places_) : nullptr,
                           places_, filled_.secrets());
  } else if (next == command.services.size() && !command.setup.empty()) {
    services_.emplace_back(
        CommandPlan{.words = filled_.setup, .env = filled_.env, .directory = filled_.directory},
        Service::Role::ends, "its setup", nullptr, places_, filled_.secrets());
  } else {
    if (command.image && !berth_) berth_.emplace(order_, command, places_);
    if (!berth_ || berth_->tend()) start_program();
  }
}

void Deployment::give_up_start() {
  if (program_ || end_) return;
  const bool awaits_service = !services_.empty() && !services_.back().is_ready();
  end_ = {EndKind::deserted, fmt::format("was not started, since the run ended while it waited for {}",
                                         awaits_service ? services_.back().title() : "its container")};
}

void Deployment::start_program() {
  WatchOrder own = order_;
  own.command = filled_;
  if (const std::optional<std::string> failure = berth_ ? berth_->settle_preloads(own) : std::nullopt) {
    end_ = {EndKind::unable,
            fmt::format("cannot run under this allocator, which its image cannot load ({})", *failure)};
    return;
  }
  places_.let_go(order_.command.placeholders());
  program_.emplace(std::move(own), clock_,
                   Surroundings{places_.port(port_placeholder), places_.ports(),
                                berth_ ? &berth_->container() : nullptr, [this] { return neighbours(); }});
}

std::vector<ProcessStat> Deployment::neighbours() {
  std::vector<ProcessStat> all;
  for (Service& service : services_) std::ranges::move(service.processes(), std::back_inserter(all));
  for (const pid_t relay : berth_ ? berth_->relays() : std::vector<pid_t>()) all.push_back({.pid = relay});
  return all;
}

std::vector<int> Deployment::descriptors() const {
  std::vector<int> all = program_ ? program_->descriptors() : std::vector<int>();
  for (const Service& service : services_) std::ranges::copy(service.descriptors(), std::back_inserter(all));
  return all;
}

void Deployment::tend() {
  if (program_) program_->tend();
  if (has_stopped_program_) return;
  for (Service& service : services_) service.tend();
  if (berth_ && program_) berth_->tend();
  if (!end_ && !is_stopping_) settle_end();
  start_what_is_due();
  if (filled_.is_judged_from_outside() && !order_.trial && is_ready() && !program_->end())
    look_from_outside();
}

void Deployment::settle_end() {
  const std::optional<ProcessEnd> own = program_ ? program_->end() : std::nullopt;
  const auto failed =
      std::ranges::find_if(services_, [](const Service& each) { return each.fault().has_value(); });
  const bool has_other_user = filled_.image && !filled_.image->user.empty();
  if (own && has_other_user && own->kind == EndKind::crash && own->scene.signal.empty()) {
    end_ = {EndKind::deserted, own->cause + ", perhaps since it did not run as its image's user"};
  } else if (own && (is_programs_own(*own) || filled_.services.empty())) {
    end_ = own;
  } else if (failed != services_.end()) {
    end_ = failed->fault();
    end_->cause = fmt::format("{} {}",
                              own        ? own->cause + ", as"
                              : program_ ? "was stopped, since"
                                         : "was not started, since",
                              end_->cause);
    if (program_) program_->abandon();
  } else if (own) {
    if (!program_ended_at_) program_ended_at_ = monotonic_now();
    if (monotonic_now() - *program_ended_at_ >= time_for_service_to_follow) end_ = own;
  }
}

// It starts anew when the program has gone into the background.
void Deployment::look_from_outside() {
  if (onlooker_) onlooker_->tend();
  if (onlooker_ && !onlooker_->end()) return;
  const std::vector<ProcessStat> all = Descendants(berth_->container().keeper()).find();
  if (all.empty()) return;
  onlooker_began_ms_ = age_ms();
  onlooker_.emplace(ProcessPlan{.selector = Selector::pid,
                                .text = std::to_string(all.front().pid),
                                .start_ticks = all.front().start_ticks});
  onlooker_->follow_known_sites(order_.known_sites);
}

bool Deployment::stop() {
  // One that was waiting for its services to follow.
  if (!std::exchange(is_stopping_, true) && !end_ && program_) end_ = program_->end();
  if (!has_stopped_program_ && program_ && !program_->stop()) return false;
  if (!std::exchange(has_stopped_program_, true) && program_ && (!end_ || end_->kind != EndKind::deserted))
    end_ = program_->end();
  if (berth_ && !berth_->close()) return false;
  while (!services_.empty() && services_.back().stop()) services_.pop_back();
  return services_.empty();
}

void Deployment::set_memory_limit(std::uint64_t bytes) {
  if (program_) program_->set_memory_limit(bytes);
}

std::optional<Sample> Deployment::sample(Depth depth) {
  if (!program_ || program_->end()) return std::nullopt;
  if (!filled_.is_judged_from_outside() || order_.trial) return program_->sample(depth);
  std::optional<Sample> seen = onlooker_ ? onlooker_->sample(depth) : std::nullopt;
  if (!seen) return seen;
  seen->age += onlooker_began_ms_;
  seen->running_ns += Duration(std::chrono::milliseconds(onlooker_began_ms_)).count();
  return last_from_outside_ = seen;
}

std::vector<protocol::GroupSample> Deployment::group_samples(const Sample& whole) {
  return onlooker_ ? onlooker_->group_samples(whole) : program_->group_samples(whole);
}

protocol::TurnDone Deployment::reading() {
  if (!program_) return {.reading = {.time_ns = monotonic_now().count()}};
  protocol::TurnDone done = program_->reading();
  if (!last_from_outside_) return done;
  const Sample now = std::exchange(done.reading, *last_from_outside_);
  std::tie(done.reading.age, done.reading.time_ns, done.reading.running_ns) =
      std::tie(now.age, now.time_ns, now.running_ns);
  return done;
}

WatchNews Deployment::news(bool is_last) {
  WatchNews news = program_ ? program_->news(is_last) : WatchNews{};
  news.end = end_;
  ProgramState& state = news.program;
  state.container_process = container_process();
  // It could not do without that service either.
  if (end_ && end_->kind == EndKind::deserted) state.load_fault.clear();
  if (filled_.image && !filled_.image->user.empty())
    state.notes.emplace_back(
        "It ran as your user, since heapsoak may not read the processes of the image's. Run heapsoak as root to keep that.");
  if (!filled_.is_judged_from_outside()) return news;
  state.notes.push_back(fmt::format(
      "Nothing can be preloaded into the program, since {}. It runs under its own allocator, and is judged from "
      "outside, as `watch` does.",
      filled_.image->cannot_load_because));
  state.uncounted_because = filled_.image->cannot_load_because;
  if (!onlooker_) return news;
  WatchNews seen = onlooker_->news(is_last);
  const auto figures_in = [](ProgramState& each) {
    return std::tie(each.runtime, each.uncounted_because, each.heap_unread_because, each.allocator, each.name,
                    each.groups, each.piles, each.piles_span_ms, each.proven_heap_growth,
                    each.tuned_garbage_bytes, each.is_server);
  };
  figures_in(state) = figures_in(seen.program);
  state.has_exited_cleanly = end_ && end_->kind == EndKind::finished && !end_->cause.empty();
  std::tie(news.sites, news.known, news.holdings) = std::tie(seen.sites, seen.known, seen.holdings);
  return news;
}

}  // namespace heapsoak
