#include "supervisor/process/page_view.hpp"

#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>

#include "base/error.hpp"
#include "base/text.hpp"

namespace heapsoak {

PageView::PageView(const WorkerSetup& setup)
    : thread_count_(setup.threads), is_timed_(setup.timed), file_(make_memory_file("heapsoak-page")) {
  const std::size_t bytes = shared_page_bytes(thread_count_);
  void* page = ::ftruncate(file_.get(), static_cast<off_t>(bytes)) == 0
                   ? ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0)
                   : MAP_FAILED;
  if (page == MAP_FAILED) fail_errno("cannot make a worker's shared page");
  header_ = new (page) PageHeader{setup};
}

PageView::~PageView() { ::munmap(header_, shared_page_bytes(thread_count_)); }

void PageView::halt(std::uint32_t turn) {
  header_->halted_turn = turn;
  ::syscall(SYS_futex, &header_->halted_turn, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0);
}

bool PageView::any_calling() const {
  return std::ranges::any_of(threads(), [](const ThreadPage& thread) { return thread.calling.get() != 0; });
}

Duration PageView::next_call_due() const {
  const auto due = [](const ThreadPage& thread) { return Duration(thread.resting_until.get()); };
  return due(*std::ranges::min_element(threads(), {}, due));
}

std::vector<std::int64_t> PageView::calls_in_progress() const {
  std::vector<std::int64_t> calls;
  for (const ThreadPage& thread : threads()) {
    if (thread.calling.get() != 0) calls.push_back(call_in_progress(thread));
  }
  return calls;
}

Histogram PageView::latency() const {
  std::array<std::uint64_t, latency_bucket_count> counts;
  const std::uint64_t total_ticks = sum_latency(threads(), counts);
  return Histogram::from_dense(counts, total_ticks);
}

void PageView::read_into(ProcessState& state) const {
  Sample& latest = state.latest;
  latest.age = latest.failed_calls = latest.skipped_calls = 0;
  const ThreadPage* first = nullptr;
  for (const ThreadPage& thread : threads()) {
    latest.skipped_calls += static_cast<std::int64_t>(thread.skipped_calls.get());
    latest.failed_calls += static_cast<std::int64_t>(thread.failed_calls.get());
    latest.age += static_cast<std::int64_t>(thread.calls.get());
    if (thread.failed_calls.get() == 0 || thread.first_failed_call.get() == 0) continue;
    if (first == nullptr || thread.first_failed_call.get() < first->first_failed_call.get()) first = &thread;
  }
  if (first != nullptr) {
    std::atomic_thread_fence(std::memory_order_acquire);
    const std::string_view text(first->first_failure.data(),
                                ::strnlen(first->first_failure.data(), first->first_failure.size()));
    state.first_failure =
        fmt::format("Call {} {}", format_count(first->first_failed_call.get()), printable(text));
  }
  if (!renew_known_buckets(state.latency, latest.age - latest.skipped_calls)) state.latency = latency();
}

// That reads a hundredth of the page. False unless those buckets have all the calls.
bool PageView::renew_known_buckets(Histogram& histogram, std::int64_t timed_calls) const {
  histogram.total_ticks = 0;
  for (BucketCount& each : histogram.buckets) each.count = 0;
  for (const ThreadPage& thread : threads()) {
    histogram.total_ticks += thread.total_ticks.get();
    for (BucketCount& each : histogram.buckets) each.count += thread.latency[each.bucket].get();
  }
  return histogram.count() == (is_timed_ ? static_cast<std::uint64_t>(timed_calls) : 0);
}

std::int64_t PageView::call_in_progress(const ThreadPage& thread) const {
  return static_cast<std::int64_t>(thread.calls.get()) * thread_count_ + (&thread - threads().data()) + 1;
}

}  // namespace heapsoak
