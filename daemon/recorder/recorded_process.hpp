#pragma once

#include "recorder/ring_reader.hpp"
#include "recorder/trace_files.hpp"

namespace heapsoak::recorder {

struct RecordedTrace {
  fs::path path;
  std::string program;  // the last that the process was
  trace::Totals totals;
  trace::Ending ending = trace::Ending::none;
};

// Takes one process's requests from its ring to its trace. A failure to write is logged, and ends its
// recording.
class RecordedProcess {
 public:
  // Any but the first gets its trace with its first request.
  RecordedProcess(TraceFiles& files, bool is_first, Duration now);

  // A later ring is that of the program which the process has become.
  void attach(HandedPages pages, Duration now);
  // Gives how full the ring was, as a share.
  double take(Duration now);
  // `ending` is `none` if only the ring can tell. Nothing if it has no trace.
  std::optional<RecordedTrace> finish(trace::Ending ending, Duration now);

  bool has_failed() const { return has_failed_; }

 private:
  struct Output {
    explicit Output(TraceFiles::Opened opened)
        : path(std::move(opened.path)), ledger(std::move(opened.writer)) {}

    fs::path path;
    trace::Ledger ledger;
    ThreadRuns runs{ledger};
  };

  template <typename Work>
  void guarded(const Work& work);
  bool catch_up_to(Duration now);
  void advance_to(Duration now);
  void leave_ring(Duration now);

  TraceFiles& files_;
  Duration start_;
  Duration last_flush_;
  std::optional<RingReader> ring_;
  std::optional<Output> output_;
  bool has_failed_ = false;
};

}  // namespace heapsoak::recorder
