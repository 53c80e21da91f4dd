#include "recorder/recorded_process.hpp"

#include "base/error.hpp"
#include "base/log.hpp"

namespace heapsoak::recorder {
namespace {

// No more than this is lost if the recorder itself is killed. A young trace is written more often, so that
// even a short one has a course.
constexpr Duration longest_unwritten = std::chrono::seconds(1);
constexpr Duration shortest_unwritten = std::chrono::milliseconds(20);

}  // namespace

RecordedProcess::RecordedProcess(TraceFiles& files, bool is_first, Duration now)
    : files_(files), start_(now), last_flush_(now) {
  if (is_first) output_.emplace(files.take_first());
}

template <typename Work>
void RecordedProcess::guarded(const Work& work) {
  if (has_failed_) return;
  try {
    work();
  } catch (const Error& error) {
    log::warn(fmt::format(
        "{}. The trace is cut short, and usable up to here. The process goes on unrecorded.", error.what()));
    has_failed_ = true;
    ring_.reset();
  }
}

void RecordedProcess::advance_to(Duration now) {
  output_->ledger.advance_to((now - start_) / std::chrono::milliseconds(1));
}

// False if the ring has nothing new.
bool RecordedProcess::catch_up_to(Duration now) {
  if (!ring_ || !ring_->has_news()) return false;
  if (!output_) output_.emplace(files_.open_next());
  advance_to(now);
  return true;
}

void RecordedProcess::leave_ring(Duration now) {
  if (!catch_up_to(now)) return;
  ring_->take_rest(output_->runs);
  output_->runs.flush();
}

void RecordedProcess::attach(HandedPages pages, Duration now) {
  guarded([&] {
    leave_ring(now);
    if (output_) output_->ledger.start_over();
  });
  ring_.emplace(std::move(pages));
  if (has_failed_) ring_.reset();
}

double RecordedProcess::take(Duration now) {
  double share = 0;
  guarded([&] {
    if (catch_up_to(now)) {
      share = ring_->take(output_->runs, now);
      output_->runs.flush();
    }
    if (!output_ ||
        now - last_flush_ < std::clamp((now - start_) / 16, shortest_unwritten, longest_unwritten))
      return;
    output_->ledger.writer().flush();
    last_flush_ = now;
  });
  return share;
}

std::optional<RecordedTrace> RecordedProcess::finish(trace::Ending ending, Duration now) {
  std::optional<RecordedTrace> done;
  guarded([&] {
    leave_ring(now);
    if (!output_) return;
    if (ending == trace::Ending::none)
      ending = ring_ && !ring_->is_exiting() ? trace::Ending::killed : trace::Ending::complete;
    advance_to(now);
    output_->ledger.writer().flush(ending);
    done = {output_->path, ring_ ? ring_->program() : "", output_->ledger.writer().totals(), ending};
  });
  return done;
}

}  // namespace heapsoak::recorder
