#include "supervisor/process/worker_process.hpp"

#include <sys/wait.h>

#include <csignal>

#include "base/error.hpp"
#include "base/text.hpp"
#include "config/files/preloadable.hpp"
#include "record/encoding.hpp"
#include "supervisor/prepare/inputs.hpp"
#include "supervisor/process/crash_scene.hpp"
#include "supervisor/process/spawn.hpp"

namespace heapsoak {
namespace {

constexpr Duration longest_rest = std::chrono::seconds(1);

template <typename Payload>
Payload decode(std::string_view bytes) {
  Payload payload{};
  std::memcpy(static_cast<void*>(&payload), bytes.data(), std::min(bytes.size(), sizeof payload));
  return payload;
}

LatencyCheckpoint decode_checkpoint(std::string_view bytes) {
  constexpr std::size_t head = offsetof(protocol::Checkpoint, buckets);
  const auto sent = decode<protocol::Checkpoint>(bytes);
  const std::size_t used = (std::max(bytes.size(), head) - head) / sizeof(BucketCount);
  return {sent.calls, sent.faults, {{sent.buckets.begin(), sent.buckets.begin() + used}, sent.total_ticks}};
}

void carry_end(const ProcessState& from, ProcessState& to) {
  // The calls that were asked for stayed within the limit.
  to.end = from.end->kind == EndKind::memory_limit ? ProcessEnd{} : from.end;
  to.wasm = from.wasm;
  to.after_purge = from.after_purge;
  // So that the difference is still what the purge gave back.
  if (to.after_purge && to.after_purge->resident_bytes) {
    to.after_purge->resident_bytes = *to.after_purge->resident_bytes + to.latest.resident_bytes.value_or(0) -
                                     from.latest.resident_bytes.value_or(0);
  }
}

}  // namespace

WorkerProcess::WorkerProcess(EventLoop& loop, const Launch& launch, ProcessState& state, Duration origin,
                             WorkerEvents events, Callback ready)
    : loop_(loop),
      recorded_(state),
      origin_(origin),
      events_(std::move(events)),
      workload_(launch.workload),
      module_(launch.module),
      seed_(launch.setup.seed),
      paced_(launch.setup.rate > 0),
      peer_(launch.peer),
      page_lags_(launch.peer == protocol::Peer::node),
      memory_(launch, state.latest),
      page_(launch.setup),
      watchdog_(page_, launch.call_timeout),
      timer_(loop),
      secrets_(launch.secrets),
      pending_{std::move(ready)} {
  state_->started = true;
  if (launch.cells_in_census > 0) census_.emplace(launch.cells_in_census);
  Child child;
  try {
    child = spawn(launch, page_.take_descriptor().get());
  } catch (const Error& error) {
    end({EndKind::refused, fmt::format("could not start: {}", error.what())});
    return;
  }
  pid_ = child.pid;
  commands_ = std::move(child.commands);
  memory_.attach(pid_);
  replies_.emplace(loop, std::move(child.replies), [this](std::string_view bytes) { receive(bytes); });
  output_.emplace(loop, std::move(child.output),
                  [this](std::string_view bytes) { take_output(secrets_.pass(bytes)); });
  loop.watch_child(pid_, [this](const ChildExit& exit) { on_exit(exit); });
  watch();
}

WorkerProcess::~WorkerProcess() {
  if (pid_ == 0) return;
  loop_.forget_child(pid_);
  if (!is_watcher()) ::kill(-pid_, SIGKILL);
  // A watcher must not wait for anyone to read what it has to say.
  replies_.reset();
  output_.reset();
  send_kill();
  ::waitpid(pid_, nullptr, 0);
}

void WorkerProcess::send(const protocol::Command& command, Callback done) {
  if (ended()) return loop_.post(std::move(done));
  pending_.push_back(std::move(done));
  // If this fails the worker has died, and its exit completes the request.
  write_all(commands_.get(), {reinterpret_cast<const char*>(&command), sizeof command});
  const bool expected_reload = std::exchange(expects_reload_, command.reload_first != 0);
  if (pending_.size() == 1 || (expects_reload_ && !expected_reload)) watch();
}

void WorkerProcess::take_turn(protocol::Command turn, Callback done) {
  turn.turn = ++turns_sent_;
  turn.memory_limit = memory_.limit();
  send(turn, std::move(done));
}

void WorkerProcess::halt() {
  if (turns_done_ == turns_sent_) return;
  halting_ = true;
  page_.halt(turns_done_ + 1);
}

void WorkerProcess::give_up_start() {
  if (is_watcher() && stage_ == Stage::starting) page_.halt(1);
}

void WorkerProcess::finish(Callback done) {
  // By the time that its last sample comes, it may have let go of what it held.
  if (census_ && pid_ != 0) census_->look(pid_, state_->latest.age);
  stage_ = Stage::finishing;
  send({.order = protocol::Order::finish}, std::move(done));
}

void WorkerProcess::kill(EndKind kind, const std::string& cause) {
  stop_for(end_in(page_.calls_in_progress(), kind, cause));
}

void WorkerProcess::stop_for(ProcessEnd how) {
  if (ended() || verdict_) return;
  verdict_ = std::move(how);
  if (pid_ != 0) send_kill();
}

void WorkerProcess::set_limits(std::uint64_t memory_limit, Duration call_timeout) {
  memory_.set_limit(memory_limit);
  watchdog_.set_call_timeout(call_timeout);
  if (!ended()) watch();
}

// At SIGQUIT a watcher kills all that it has started, and exits.
void WorkerProcess::send_kill() const {
  ::kill(pid_, is_watcher() ? SIGQUIT : SIGKILL);
  if (is_watcher()) ::kill(pid_, SIGCONT);
}

void WorkerProcess::when_idle(Callback done) {
  if (busy()) return idle_waiters_.push_back(std::move(done));
  loop_.post(std::move(done));
}

void WorkerProcess::complete_request() {
  if (pending_.empty()) return;
  loop_.post(std::move(pending_.front()));
  pending_.pop_front();
  if (busy()) return;
  for (Callback& waiter : std::exchange(idle_waiters_, {})) loop_.post(std::move(waiter));
}

void WorkerProcess::refresh() {
  if (!ended()) page_.read_into(*state_);
  state_->first_failure = secrets_.mask(std::move(state_->first_failure));
  if (std::exchange(failures_seen_, state_->latest.failed_calls) < state_->latest.failed_calls)
    state_->last_failure_ns = (monotonic_now() - origin_).count();
  state_->in_turn = turns_done_ != turns_sent_;
}

std::string WorkerProcess::last_output() const { return output_tail_.text(); }

// A watcher's sentences are heapsoak's own, and it masks what they quote.
std::string WorkerProcess::words_of_workload(std::string_view text) const {
  return printable(is_watcher() ? std::string(text) : secrets_.mask(std::string(text)));
}

void WorkerProcess::take_output(std::string_view bytes) {
  if (bytes.empty()) return;
  if (events_.output) events_.output(bytes);
  output_tail_.append(bytes);
}

void WorkerProcess::stop_recording() {
  refresh();
  unrecorded_ = std::make_unique<ProcessState>(recorded_);
  state_ = unrecorded_.get();
  memory_.keep_in(state_->latest);
  events_ = {.output = events_.output, .ended = events_.ended};
}

void WorkerProcess::receive(std::string_view bytes) {
  watchdog_.heard_from_worker();
  unread_ += bytes;
  std::string_view rest = unread_;
  while (rest.size() >= sizeof(protocol::ReplyHeader)) {
    const auto header = decode<protocol::ReplyHeader>(rest);
    if (!protocol::is_possible(header, peer_)) {
      kill(EndKind::crash, "wrote to a descriptor that belongs to heapsoak");
      rest = {};
      break;
    }
    if (rest.size() < sizeof header + header.bytes) break;
    handle(header.kind, rest.substr(sizeof header, header.bytes));
    rest.remove_prefix(sizeof header + header.bytes);
  }
  if (rest.size() < unread_.size()) unread_ = std::string(rest);
}

void WorkerProcess::handle(protocol::Reply kind, std::string_view payload) {
  switch (kind) {
    case protocol::Reply::ready:
      allocator_version_ = printable(payload);
      stage_ = Stage::working;
      if (output_) output_->drain();
      return complete_request();
    case protocol::Reply::library:
      if (stage_ == Stage::starting) libraries_.emplace_back(payload);
      return;
    case protocol::Reply::counted:
      if (const auto counts = decode<Sample>(payload); counts.allocations)
        state_->marks.push_back(gate::CountMark::of(counts));
      return;
    case protocol::Reply::refused:
      verdict_ = {EndKind::refused, fmt::format("could not start: {}", words_of_workload(payload))};
      return;
    case protocol::Reply::sample:
      return take_sample(decode<Sample>(payload));
    case protocol::Reply::group_sample: {
      auto group = decode<protocol::GroupSample>(payload);
      group.sample.time_ns -= origin_.count();
      if (events_.group_sample && is_watcher()) events_.group_sample(group);
      return;
    }
    case protocol::Reply::checkpoint:
      if (events_.checkpoint) events_.checkpoint(decode_checkpoint(payload));
      return;
    case protocol::Reply::turn_done: {
      auto done = decode<protocol::TurnDone>(payload);
      done.reading = take_reading(done.reading);
      ++turns_done_;
      halting_ = false;
      if (events_.turn_done) events_.turn_done(done);
      // A watcher tells its last figures, and only then stops the program.
      if (!verdict_ && stage_ != Stage::finishing) complete_request();
      return;
    }
    case protocol::Reply::reloaded:
      if (events_.reloaded && payload.size() >= sizeof(protocol::Reloaded))
        events_.reloaded(decode<protocol::Reloaded>(payload),
                         words_of_workload(payload.substr(sizeof(protocol::Reloaded))));
      return;
    case protocol::Reply::crashed:
      crash_report_ = payload;
      return;
    case protocol::Reply::purged:
      state_->after_purge = decode<Sample>(payload);
      state_->after_purge->time_ns -= origin_.count();
      return;
    case protocol::Reply::news:
      return take_news(payload);
    case protocol::Reply::wasm_figures:
      return take_wasm_figures(decode<WasmFigures>(payload));
    case protocol::Reply::torn_down:
      if (!verdict_) verdict_.emplace();
      return;
    case protocol::Reply::trapped:
      page_lags_ = false;
      if (!verdict_) verdict_ = end_in(page_.calls_in_progress(), EndKind::crash, words_of_workload(payload));
      return;
  }
}

void WorkerProcess::take_news(std::string_view text) {
  auto news = encoding::decode<WatchNews>(std::string(text));
  state_->program = std::move(news.program);
  state_->sites = std::move(news.sites);
  state_->known = std::move(news.known);
  if (news.profile) state_->live_profile = std::move(news.profile);
  state_->holdings = std::move(news.holdings);
  if (!verdict_) verdict_ = std::move(news.end);
}

void WorkerProcess::take_sample(Sample sample) {
  if (census_) {
    if (stage_ == Stage::working && pid_ != 0 && census_->is_due()) census_->look(pid_, sample.age);
    census_->hand_to(sample);
    state_->holdings = census_->holdings();
  }
  sample = take_reading(sample);
  if (events_.sample) events_.sample(sample);
}

Sample WorkerProcess::take_reading(Sample sample) {
  sample.time_ns -= origin_.count();
  const Sample before = std::exchange(state_->latest, sample);
  // The page, read since, may be ahead of this reading, and counters must not go back.
  state_->latest.age = std::max(before.age, sample.age);
  state_->latest.failed_calls = std::max(before.failed_calls, sample.failed_calls);
  state_->latest.skipped_calls = std::max(before.skipped_calls, sample.skipped_calls);
  if (!sample.resident_bytes) state_->latest.resident_bytes = before.resident_bytes;
  if (before.peak_resident_bytes) state_->latest.peak_resident_bytes = before.peak_resident_bytes;
  if (sample.resident_bytes)
    stop_if(memory_.note(*sample.resident_bytes, sample.peak_resident_bytes.value_or(0)));
  return sample;
}

void WorkerProcess::take_wasm_figures(const WasmFigures& figures) {
  state_->wasm = figures;
  const MemoryGuard::Excess excess = memory_.note(figures.memory_bytes.value_or(0), 0);
  page_lags_ = page_lags_ && !excess;
  stop_if(excess);
}

void WorkerProcess::stop_if(const MemoryGuard::Excess& excess) {
  if (excess) kill(EndKind::memory_limit, *excess);
}

void WorkerProcess::watch() {
  last_look_ = monotonic_now();
  look_interval_ = watchdog_.interval(busy() && !is_watcher(), memory_.room());
  const Duration beat = look_interval_;
  const Duration rest = std::clamp(rests_until() - last_look_, Duration{}, longest_rest);
  look_interval_ += rest;
  timer_.on_beat(
      beat, [this] { look(); }, rest);
}

// A paced worker tells its size with every turn, and between calls it is not running away.
bool WorkerProcess::is_pausing() const {
  return paced_ && busy() && stage_ == Stage::working && !page_.any_calling() && !page_.is_reloading();
}

// Until then it cannot run away.
Duration WorkerProcess::rests_until() const {
  return is_pausing() && !expects_reload_ ? page_.next_call_due() : Duration{};
}

std::optional<RunawayBrake::Subject> WorkerProcess::brake_subject() const {
  std::optional<RunawayBrake::Subject> subject = busy() ? memory_.subject(pid_) : std::nullopt;
  if (subject) subject->rests_until = rests_until();
  return subject;
}

void WorkerProcess::look() {
  // A longer gap means that the machine or the supervisor stood still, not the worker.
  const Duration waited = std::min(monotonic_now() - last_look_, 2 * look_interval_);
  if (!is_pausing()) stop_if(memory_.look(stage_ == Stage::finishing));
  if (const std::optional<std::int64_t> call = watchdog_.find_stuck_call(waited)) {
    stop_for(
        end_in({*call}, EndKind::hang,
               "was stopped at the call timeout of " + format_seconds(to_seconds(watchdog_.call_timeout()))));
  }
  const bool may_be_pausing = paced_ && stage_ == Stage::working && !halting_;
  if (watchdog_.is_silent(waited, busy() && !may_be_pausing)) {
    kill(EndKind::hang, fmt::format("was stopped when it had not answered for {}",
                                    format_seconds(to_seconds(watchdog_.set_up_timeout()))));
  }
  watch();
}

std::string WorkerProcess::during(const std::vector<std::int64_t>& calls) const {
  if (is_watcher()) return "";
  if (stage_ == Stage::starting) return " while the module was being set up";
  if (page_.is_reloading()) return " while the module was being reloaded";
  if (calls.empty())
    return stage_ == Stage::finishing ? " while the module was being torn down" : " between calls";
  if (calls.size() > 4) return " during a call";
  std::vector<std::string> numbers(calls.size());
  std::ranges::transform(calls, numbers.begin(), [](std::int64_t call) { return format_count(call); });
  return fmt::format(" during call {}{}", join(numbers, " or "), page_lags_ ? " or one soon after it" : "");
}

ProcessEnd WorkerProcess::end_in(const std::vector<std::int64_t>& calls, EndKind kind,
                                 const std::string& cause) const {
  ProcessEnd how{kind, cause + during(calls)};
  if (calls.size() != 1 || page_lags_ || calls.front() < 1) return how;
  how.scene.call = calls.front();
  if (workload_ != nullptr && !workload_->input_files.empty())
    how.scene.input = order_inputs(*workload_, seed_)[(calls.front() - 1) % workload_->input_files.size()];
  return how;
}

ProcessEnd WorkerProcess::explain_death(int wait_status) const {
  const CrashScene crash = read_crash_report(crash_report_, module_);
  if (crash.signal != 0) wait_status = W_EXITCODE(0, crash.signal);
  ProcessEnd how = end_in(crash.call > 0 ? std::vector{crash.call} : page_.calls_in_progress(),
                          EndKind::crash, describe_exit(wait_status));
  if (WIFSIGNALED(wait_status)) how.scene.signal = signal_name(WTERMSIG(wait_status));
  how.scene.stack = crash.stack;
  return how;
}

void WorkerProcess::on_exit(const ChildExit& exit) {
  pid_ = 0;
  replies_->drain();
  output_->drain();
  take_output(secrets_.rest());
  const bool clean =
      stage_ == Stage::finishing && WIFEXITED(exit.wait_status) && WEXITSTATUS(exit.wait_status) == 0;
  ProcessEnd how = verdict_ ? *verdict_ : clean ? ProcessEnd{} : explain_death(exit.wait_status);
  const int signal = WIFSIGNALED(exit.wait_status) ? WTERMSIG(exit.wait_status) : 0;
  how.by_stop_signal = how.by_stop_signal || signal == SIGTERM || signal == SIGINT;
  if (how.is_failure() && stage_ != Stage::finishing) memory_.note_death(exit);
  end(how);
}

void WorkerProcess::end(ProcessEnd how) {
  refresh();
  // The output that tells of a desertion is the service's, if that has any.
  if (how.is_failure() && (how.kind != EndKind::deserted || how.last_output.empty()))
    how.last_output = last_output();
  // Here it is a script's child, or a module, that links the runtime.
  if (how.last_output.find("ASan runtime does not come first") != std::string::npos) {
    how.kind = EndKind::refused;
    how.has_sanitizer = true;
    how.cause = fmt::format("could not start, since it is built with AddressSanitizer. {}", sanitizer_advice);
    how.last_output.clear();
  }
  state_->end = std::move(how);
  state_->profile = std::exchange(state_->live_profile, {});
  if (unrecorded_) carry_end(*unrecorded_, recorded_);
  timer_.cancel();
  replies_.reset();
  output_.reset();
  commands_ = {};
  memory_.detach();
  if (events_.ended) events_.ended();
  while (busy()) complete_request();
}

}  // namespace heapsoak
