#include "watcher/watched_program.hpp"

#include <sys/wait.h>

#include <sys/socket.h>
#include <cmath>
#include <csignal>

#include "base/error.hpp"
#include "base/proc.hpp"
#include "base/text.hpp"
#include "watcher/invocations.hpp"

namespace heapsoak {
namespace {

using namespace std::chrono_literals;

constexpr int time_per_measuring_time = 32;
constexpr int time_per_cheap_time = 100;
// Metrics promise a resident size that is under a second old.
constexpr Duration longest_between_measures = 350ms;
// A runaway program gains up to about this much a second.
constexpr double fastest_growth = 3.0 * gib;
constexpr std::uint64_t fewest_timings = 16;

probe::Purpose purpose_of(const WatchOrder& order) {
  return order.wants_sites ? probe::Purpose::program : probe::Purpose::program_without_stacks;
}

Invocation in_container(Invocation invocation, const container::Container* container) {
  invocation.container = container;
  return invocation;
}

Figure whole_ticks(std::optional<double> ticks) { return ticks ? Figure(std::llround(*ticks)) : Figure(); }

}  // namespace

WatchedProgram::WatchedProgram(WatchOrder order, ClockKind clock, Surroundings surroundings)
    : order_(std::move(order)),
      surroundings_(std::move(surroundings)),
      listener_(make_socket_in(surroundings_.container, AF_UNIX, SOCK_DGRAM, 0)),
      ready_check_(std::in_place, order_.command, surroundings_.free_ports),
      process_(in_container(measured_invocation(order_, listener_.request(purpose_of(order_), clock)),
                            surroundings_.container),
               order_.command.ready.kind == ReadyKind::output ? KeptProcess::Output::captured
                                                              : KeptProcess::Output::inherited),
      tree_(listener_, process_, order_),
      sites_(tree_.new_site_tracker(), order_.known_sites) {
  tree_.runtimes().follow_known_sites(order_.known_sites);
}

std::vector<int> WatchedProgram::descriptors() const {
  std::vector<int> all = process_.descriptors();
  all.push_back(listener_.descriptor());
  if (load_) std::ranges::copy(load_->descriptors(), std::back_inserter(all));
  return all;
}

std::int64_t WatchedProgram::age_ms() const {
  if (last_reading_) return last_reading_->reading.age;
  return ready_at_ ? (monotonic_now() - *ready_at_) / 1ms : 0;
}

void WatchedProgram::tend() {
  const std::string output = process_.collect();
  write_all(STDOUT_FILENO, output);
  if (end_) return static_cast<void>(listener_.take_arrivals());
  tree_.admit_arrivals();
  if (ready_check_) ready_check_->read_output(output);
  if (ready_check_) check_readiness();
  if (!end_) check_end();
  if (!end_) check_workers();
  if (!end_) check_memory_limit();
  if (!end_ && load_) tend_load();
  if (!end_ && order_.trial && is_ready()) tend_trial();
  if (!end_ && load_) check_progress();
  if (!end_ && load_) check_reach();
  if (!end_ && is_ready() && !order_.trial) deadlocks_.look(tree_.processes(), age_ms());
}

LoadShares::Look WatchedProgram::look_for_shares() {
  tree_.update();
  const TreeCounts::Served served = tree_.counts().served();
  LoadShares::Look look{monotonic_now(), cpu_time(), served.connections + served.bytes};
  // The probe sees no system call that a program makes by itself, as Go's do.
  for (const ProcessStat& each : served.connections == 0 ? tree_.processes() : std::vector<ProcessStat>()) {
    const std::string counts = try_read_file(fmt::format("/proc/{}/io", each.pid)).value_or("");
    look.traffic += std::atoll(std::string(proc_field(counts, "rchar").value_or("")).c_str());
  }
  return look;
}

void WatchedProgram::tend_load() {
  if (!shares_ && order_.command.loads.size() > 1 && !order_.trial) shares_.emplace(look_for_shares());
  const std::optional<std::string> ended = load_->tend();
  if (ended && shares_) shares_->end_turn(*ended, look_for_shares());
  if (ended) load_->tend();
}

void WatchedProgram::tend_trial() {
  const Duration since_pause = monotonic_now() - *ready_at_ - order_.trial->pause_at;
  const bool is_done = load_ && load_->is_done();
  const bool pauses = since_pause >= Duration{} && since_pause < order_.trial->pause_for && !is_done;
  if (pauses) keep_paused();
  if (!pauses) pause_.reset();
  if (!is_done) return;
  tree_.update();
  work_ = {load_->time_in_successes(), cpu_time() - cpu_time_when_ready_};
  end_with({});
}

// A load that is held in place of a program which may not be traced shows the same.
void WatchedProgram::keep_paused() {
  if (pausable_ == Pausable::nothing) return;
  if (!pause_) pause_.emplace();
  const bool is_program = pausable_ == Pausable::program;
  const std::vector<ProcessStat> all =
      is_program ? Descendants(process_.keeper()).find() : load_->processes();
  if (std::all_of(all.rbegin(), all.rend(), [&](const ProcessStat& each) { return pause_->add(each.pid); }))
    return;
  pause_.reset();
  pausable_ = is_program && load_ && order_.trial->load_runs > 0 ? Pausable::load : Pausable::nothing;
}

void WatchedProgram::check_progress() {
  const Duration age = monotonic_now() - *ready_at_;
  if (pause_ || age - progress_.last_look() < ProgressRecord::interval) return;
  Sample counts;
  tree_.counts().fill(counts);
  progress_.add({age, tree_.cpu_time(), counts.allocations.value_or(0)}, [&] { return load_->silence(); });
  if (progress_.unanswered() < order_.answer_timeout) return;
  end_with({EndKind::hang, fmt::format("was stopped when it had left its load without an answer for {}",
                                       format_seconds(to_seconds(order_.answer_timeout)))});
}

void WatchedProgram::check_reach() {
  const Duration age = monotonic_now() - *ready_at_;
  if (order_.trial || !reach_.wants_look(age)) return;
  // The sockets come first, so that each listener of the program's is among its descriptors.
  LoadReach::Look look{.time = age, .cpu = tree_.cpu_time(), .sockets = list_sockets()};
  if (surroundings_.container != nullptr) add_sockets(surroundings_.container, look.sockets);
  tree_.update();
  look.program = openings_of(tree_.processes(), surroundings_.container != nullptr ? process_.keeper() : 0);
  look.neighbours = openings_of(surroundings_.neighbours());
  look.load = openings_of(load_->processes());
  if (is_counted()) {
    const TreeCounts::Served served = tree_.counts().served();
    std::tie(look.accepted, look.served_bytes, look.files_opened) =
        std::tuple(served.connections, served.bytes, served.files_opened);
  }
  reach_.add(look);
}

void WatchedProgram::check_readiness() {
  const CommandPlan& command = order_.command;
  if (!tree_.is_introduced() && has_processes()) return;
  if (!ready_check_->passes()) {
    if (monotonic_now() - started_at_ < command.ready.timeout) return;
    return end_with(
        {EndKind::refused,
         fmt::format("was not ready after {}: {}; `ready` or --ready chooses another check",
                     format_seconds(to_seconds(command.ready.timeout)), ready_check_->last_failure())});
  }
  ready_check_.reset();
  ready_at_ = monotonic_now();
  measure();
  cpu_time_when_ready_ = cpu_time();
  served_when_ready_ = tree_.counts().served();
  if (command.loads.empty() || order_.is_preflight || order_.drive) return;
  load_.emplace(command, order_.trial.value_or(TrialTerms{}).load_runs);
  check_reach();
}

void WatchedProgram::check_end() {
  std::optional<int> status = is_daemon_ ? process_.last_status() : process_.first_status();
  if (!status) return;
  // A server that goes into the background leaves its work to a descendant.
  const bool is_starting = order_.command.ready.kind != ReadyKind::none && age_ms() < 1000;
  if (*status == 0 && !is_daemon_ && is_starting && !Descendants(process_.keeper()).find().empty()) {
    is_daemon_ = true;
    tree_.let_first_go();
    return;
  }
  if (const std::optional<ProcessEnd> excuse = excuse_for(*status)) return end_with(*excuse);
  const int signal = WIFSIGNALED(*status) ? WTERMSIG(*status) : 0;
  ProcessEnd end{.kind = *status == 0 ? EndKind::finished : EndKind::crash,
                 .cause = describe_exit(*status),
                 .by_stop_signal = signal == SIGTERM || signal == SIGINT};
  if (signal != 0) end.scene.signal = signal_name(signal);
  if (!is_ready() && signal == 0) end.kind = EndKind::refused;
  end.cause += is_ready() ? " after " + format_seconds(to_seconds(monotonic_now() - started_at_))
                          : " before it was ready";
  if (const std::size_t left = Descendants(process_.keeper()).find().size(); left > 0 && !end.is_failure()) {
    notes_.push_back(
        fmt::format("The program exited while {} of its processes still ran, and they were stopped. "
                    "To soak a server that goes into the background, give it a readiness check.",
                    left));
  }
  if (order_.trial && end.kind == EndKind::finished)
    work_ = {monotonic_now() - started_at_, process_.cpu_time()};
  end_with(end);
  if (end.kind == EndKind::finished) bytes_left_at_exit_ = tree_.counts().bytes_never_freed();
}

std::optional<ProcessEnd> WatchedProgram::excuse_for(int first_status) {
  if (order_.trial) return std::nullopt;
  tree_.update();
  tree_.note_crashes(process_.take_crashed_orphans());
  tree_.crashes().tend(age_ms());
  std::vector<pid_t> crashed = tree_.crashes().latest();
  // A daemon's first process has ended well, and the status is that of an orphan.
  const pid_t failed = first_status != 0 && !is_daemon_ ? process_.first() : 0;
  if (failed != 0 && WIFSIGNALED(first_status)) {
    if (!probe::is_crash_signal(WTERMSIG(first_status))) return std::nullopt;
    crashed.push_back(failed);
  }
  return tree_.counts().crossings().excuse(crashed, failed);
}

// A server may replace the workers that crash, and never end.
void WatchedProgram::check_workers() {
  const std::int64_t crashes = tree_.crashes().noted();
  if (std::exchange(checked_crashes_, crashes) == crashes) return;
  if (const std::optional<ProcessEnd> excuse = excuse_for(0)) end_with(*excuse);
}

void WatchedProgram::check_memory_limit() {
  const Duration now = monotonic_now();
  const auto limit = static_cast<std::int64_t>(order_.memory_limit);
  if (now - last_measure_ >= longest_between_measures && can_afford_measure()) {
    measure(Depth::as_affordable);
  } else if (now >= next_limit_check_) {
    const std::int64_t room = limit - tree_.estimate_resident(ProcessTree::Newcomers::in_full);
    if (room < 0) measure();
    next_limit_check_ =
        now + std::clamp<Duration>(from_seconds(static_cast<double>(room) / fastest_growth), 5ms, 1s);
  }
  const std::int64_t peak = std::max(tree_.memory().peak_resident_bytes.value_or(0),
                                     tree_.memory().resident_bytes.value_or(0) + nameless_bytes_);
  if (peak <= limit) return;
  // It would run on while it is looked at. It never runs again, and so cannot notice.
  process_.signal_all(SIGSTOP);
  end_with({EndKind::memory_limit,
            fmt::format("reached {} and was stopped at its memory limit of {}",
                        format_bytes(static_cast<double>(peak)), format_bytes(static_cast<double>(limit)))});
  process_.signal_all(SIGKILL);
}

bool WatchedProgram::has_fresh_measure() const {
  return !measure_is_sampled_ && monotonic_now() - last_measure_ < 5ms;
}

void WatchedProgram::measure(Depth depth) {
  last_measure_began_ = monotonic_now();
  measure_is_sampled_ = false;
  if (depth == Depth::as_affordable && tree_.repeat_measure()) {
    last_measure_ = monotonic_now();
    return;
  }
  tree_.update();
  const Duration cpu_before = own_cpu_time();
  tree_.measure();
  if (tree_.was_measured_since(last_measure_began_)) holdings_.add(age_ms(), tree_.census());
  nameless_bytes_ = tree_.census().nameless_unmapped_bytes();
  last_measure_ = monotonic_now();
  next_affordable_measure_ = last_measure_ + time_per_measuring_time * (own_cpu_time() - cpu_before);
}

void WatchedProgram::end_with(ProcessEnd end) {
  tree_.note_peak(process_.peak_resident_bytes());
  last_reading_ = reading();
  end_ = std::move(end);
}

bool WatchedProgram::stop() {
  if (!end_) end_with({});
  pause_.reset();
  if (load_ && !load_->stop()) return false;
  if (!stopping_ && !has_processes()) return true;
  if (!stopping_) stopping_.emplace(process_, order_.command.stop);
  stopping_->tend();
  const bool runs_away = tree_.estimate_resident(ProcessTree::Newcomers::left_out) >
                         static_cast<std::int64_t>(order_.memory_limit);
  if (has_processes() && runs_away) {
    if (end_->kind != EndKind::memory_limit)
      stop_fault_ = "The program passed its memory limit while it was ending, and was killed.";
    return true;
  }
  if (has_processes() && !stopping_->is_overdue()) return false;
  note_how_it_stopped();
  return true;
}

void WatchedProgram::note_how_it_stopped() {
  const StopRule& rule = order_.command.stop;
  if (has_processes()) {
    stop_fault_ = fmt::format(
        "The program had not ended {} after {}, and was killed. "
        "`stop`, or --stop-signal and --stop-timeout, choose another signal or a longer wait.",
        format_seconds(to_seconds(rule.timeout)), signal_name(rule.signal));
  }
  const int status = (is_daemon_ ? process_.last_status() : process_.first_status()).value_or(0);
  if (end_->is_failure()) return;
  if (const std::optional<ProcessEnd> excuse = status != 0 ? excuse_for(status) : std::nullopt) {
    end_ = excuse;
    return;
  }
  if (!WIFSIGNALED(status) || !probe::is_crash_signal(WTERMSIG(status))) return;
  end_ = {.kind = EndKind::crash,
          .cause = fmt::format("{} while it was ending, after {}", describe_exit(status),
                               signal_name(rule.signal)),
          .scene = {.signal = signal_name(WTERMSIG(status))}};
}

bool WatchedProgram::is_counted() const { return order_.has_probe() && tree_.is_mostly_counted(); }

protocol::TurnDone WatchedProgram::reading() {
  if (last_reading_) return *last_reading_;
  tree_.update();
  tree_.note_crashes(process_.take_crashed_orphans());
  tree_.crashes().tend(age_ms());
  protocol::TurnDone done = read_figures(tree_.memory());
  // A very large program is measured less often than its size must be told.
  if (done.reading.resident_bytes && monotonic_now() - last_measure_ > longest_between_measures + 50ms &&
      has_processes())
    done.reading.resident_bytes = tree_.estimate_resident(ProcessTree::Newcomers::left_out);
  return done;
}

protocol::TurnDone WatchedProgram::read_figures(const Sample& memory) {
  protocol::TurnDone done{.reading = memory, .reached_call = age_ms()};
  Sample& sample = done.reading;
  sample.age = done.reached_call;
  sample.time_ns = monotonic_now().count();
  sample.running_ns = ready_at_ ? sample.time_ns - ready_at_->count() : 0;
  if (is_counted()) {
    done.sizes = tree_.counts().fill(sample);
  } else {
    sample.held_bytes = {};
  }
  if (std::exchange(allocations_, sample.allocations.value_or(0)) != sample.allocations.value_or(0))
    std::tie(last_allocation_ms_, cpu_time_at_last_allocation_) = std::pair(sample.age, tree_.cpu_time());
  return done;
}

std::optional<Sample> WatchedProgram::read_memory(Depth depth) {
  if (has_fresh_measure() || can_afford_measure() || depth == Depth::in_full) {
    if (!has_fresh_measure()) measure(depth);
    measure_is_sampled_ = true;
    return tree_.was_measured_since(last_measure_began_) ? std::optional(tree_.memory()) : std::nullopt;
  }
  if (monotonic_now() < next_cheap_look_) return std::nullopt;
  const Duration cpu_before = own_cpu_time();
  tree_.update();
  const Sample figures = tree_.cheap_figures();
  next_cheap_look_ = monotonic_now() + time_per_cheap_time * (own_cpu_time() - cpu_before);
  return has_processes() ? std::optional(figures) : std::nullopt;
}

std::optional<Sample> WatchedProgram::sample(Depth depth) {
  const std::optional<Sample> memory = end_ ? std::nullopt : read_memory(depth);
  if (!memory) return std::nullopt;
  Sample sample = read_figures(*memory).reading;
  if (order_.wants_sites) tree_.runtimes().look_at_stacks(sample.age);
  // A program that is counted may run beside a larger one that is not.
  Sample counts = sample;
  if (!order_.trial && !sample.allocations) tree_.counts().fill(counts);
  tree_.counts().fill_low_point(sample.allocations ? sample : counts);
  if (const TreeCounts::Served served = tree_.counts().served();
      served.connections > 0 || served.replies > 0) {
    sample.served_bytes = served.bytes - served_when_ready_.bytes;
    if (served.replies > 0) sample.replies = served.replies - served_when_ready_.replies;
    if (served.replies > 0) sample.error_replies = served.error_replies - served_when_ready_.error_replies;
  }
  if (!sample.allocations) return sample;
  if (order_.wants_sites) {
    sites_.look(sample.age, tree_.counts().regions(), tree_.programs_of_regions());
    if (depth == Depth::in_full || sample.age >= next_heap_note_ms_) {
      sites_.note_live_heap(tree_.counts().regions());
      next_heap_note_ms_ = sample.age + std::min<std::int64_t>(sample.age / 8, 1000);
    }
  }
  const Histogram all = tree_.counts().latency();
  const Histogram recent = all.since(latency_at_last_sample_);
  if (recent.count() < fewest_timings) return sample;
  sample.recent_typical_ticks = whole_ticks(recent.typical());
  sample.recent_p99_ticks = whole_ticks(recent.quantile(0.99));
  sample.recent_slowest_ticks = whole_ticks(recent.quantile(1));
  latency_at_last_sample_ = all;
  return sample;
}

bool WatchedProgram::is_idle() const {
  return tree_.cpu_time() - cpu_time_at_last_allocation_ < std::chrono::milliseconds(age_ms()) / 2000;
}

WatchNews WatchedProgram::news(bool is_last) {
  WatchNews news{.program = {.notes = notes_,
                             .stalled_ms = progress_.stall() / 1ms,
                             .bytes_left_at_exit = bytes_left_at_exit_,
                             .stop_fault = stop_fault_},
                 .end = end_,
                 .holdings = holdings_.holdings()};
  if (work_) {
    news.program.work_wall_ns = work_->wall.count();
    news.program.work_cpu_ns = work_->cpu.count();
  }
  news.program.could_not_pause = pausable_ == Pausable::nothing;
  tree_.describe(news.program);
  if (load_) load_->describe(news.program);
  reach_.describe(news.program);
  if (shares_) news.program.idle_loads = shares_->idle_loads();
  news.program.lock_cycle = deadlocks_.proved();
  news.program.recycling = tree_.recycling();
  news.program.first_name = printable(fs::path(order_.command.program_word()).filename().string());
  if (end_) news.program.processes = 0;
  sites_.add_known_growth_to(news.known);
  if (!is_counted()) tree_.runtimes().add_sites(news);
  if (!is_counted()) return news;
  // One that is busy without malloc has an allocator of its own, or needs none.
  if (allocations_ > 0 && !tree_.memory().runtime_used_bytes && age_ms() > 1000 &&
      last_allocation_ms_ < age_ms() / 4 && is_idle()) {
    news.program.notes.emplace_back(
        order_.command.loads.empty()
            ? "The program has not called malloc since its start. If it is idle, give it a load."
            : "The program has not called malloc since its start. Check that the load reaches it.");
  }
  if (!order_.wants_sites) return news;
  news.sites = sites_.current(is_last);
  tree_.runtimes().add_sites(news);
  news.profile = sites_.take_profile(is_last);
  return news;
}

}  // namespace heapsoak
