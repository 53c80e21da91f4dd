#pragma once

#include "base/shared_page.hpp"
#include "record/run_record.hpp"

namespace heapsoak {

// The supervisor's side of one worker's shared page.
class PageView {
 public:
  explicit PageView(const WorkerSetup& setup);
  PageView(const PageView&) = delete;
  ~PageView();

  // For the worker to inherit. It can be taken once.
  Descriptor take_descriptor() { return std::move(file_); }

  std::span<const ThreadPage> threads() const { return {thread_pages(header_), thread_count_}; }
  void halt(std::uint32_t turn);

  bool any_calling() const;
  // On the monotonic clock. It is past, unless every thread is paced and waits for its call.
  Duration next_call_due() const;
  bool is_reloading() const { return header_->reloading.get() != 0; }
  std::vector<std::int64_t> calls_in_progress() const;
  Histogram latency() const;
  // Brings the counters of calls, the latency and the first failure up to date.
  void read_into(ProcessState& state) const;

  // The cell's number, from 1, for the call that a thread is making.
  std::int64_t call_in_progress(const ThreadPage& thread) const;

 private:
  bool renew_known_buckets(Histogram& histogram, std::int64_t timed_calls) const;

  // A module can scribble on the page, so its size is not read from it.
  std::uint32_t thread_count_;
  bool is_timed_;
  Descriptor file_;
  PageHeader* header_ = nullptr;
};

}  // namespace heapsoak
