// Thirty simulated days of 200 noisy cells and their twins, through the daemon's own records, judge, metrics
// and store. Each process gives two samples a minute, which is the most that a daemon's default window takes.
// It fails if memory rises, the store passes 1 GiB, or thinning loses a peak or leaves too wide a gap.
#include "base/error.hpp"
#include "base/proc.hpp"
#include "export/metrics.hpp"
#include "store/run_reader.hpp"
#include "supervisor/live_judge.hpp"
#include "support/made_run.hpp"
#include "support/sandbox.hpp"

namespace heapsoak::test {
namespace {

using namespace std::chrono_literals;

constexpr Duration step = 30s;

struct Simulated {
  ProcessRecord& process;
  NoisyDay noise;
  // By ten minutes, summed: a lost peak of any of them shows.
  std::int64_t stretch = 0;
  std::int64_t peak = 0;
  std::int64_t sum_of_peaks = 0;
};

double store_bytes(const fs::path& folder) {
  std::uintmax_t bytes = 0;
  for (const auto& file : fs::directory_iterator(folder)) bytes += file.file_size();
  return static_cast<double>(bytes);
}

double own_resident_bytes() {
  return static_cast<double>(
      parse_memory_status(try_read_file("/proc/self/status").value()).value().resident);
}

void take_sample(RunRecord& run, RunWriter& writer, Simulated& each) {
  const Sample sample = each.process.state.latest = each.noise.next_in_full(each.process.role);
  each.process.add(sample, run.detailed_span());
  writer.add(each.process, sample);
  writer.mark_changed(each.process);
  if (const std::int64_t stretch = Duration(sample.time_ns) / 10min;
      std::exchange(each.stretch, stretch) != stretch)
    each.sum_of_peaks += std::exchange(each.peak, 0);
  each.peak = std::max(each.peak, *sample.resident_bytes);
  if (each.process.role != Role::timed || run.elapsed / step % 4 != 0) return;
  const YoungComparison comparison = each.noise.comparison_at(sample);
  each.process.add(comparison, run.detailed_span());
  writer.add(each.process, comparison);
}

bool check_store(const fs::path& folder, const RunRecord& run, const std::vector<Simulated>& processes) {
  sqlite::Database database(folder / "run.db", sqlite::Database::Access::read);
  std::int64_t lost = 0;
  std::int64_t empty = 0;
  const Duration day_ago = run.elapsed - 24h;
  for (const Simulated& each : processes) {
    const auto over = [&](const char* figure, Duration width, Duration from) {
      return database.query_integer(
          fmt::format("SELECT {} FROM (SELECT max(resident_bytes) peak FROM samples WHERE process = {} AND "
                      "time_ns >= {} GROUP BY time_ns / {})",
                      figure, each.process.id, from.count(), width.count()));
    };
    lost += over("sum(peak)", 10min, {}) != each.sum_of_peaks + each.peak ? 1 : 0;
    empty += run.elapsed / 10min - over("count(*)", 10min, {}) + 24h / 1min - over("count(*)", 1min, day_ago);
  }
  fmt::print(
      "{} rows; {} processes lost a peak of any ten minutes; {} minutes of the last day, or ten before, have "
      "no sample\n",
      format_count(database.query_integer("SELECT count(*) FROM samples")), lost, empty);
  return lost == 0 && empty == 0;
}

bool simulate(const fs::path& folder, int days) {
  RunRecord run = planned_run(40, 5);
  test::change_plan(run, [&](Plan& plan) { plan.serving = true; });
  RunWriter writer(folder, run);
  LiveJudge judge(run, writer);
  std::vector<Simulated> processes;
  processes.reserve(run.processes.size());
  for (ProcessRecord& process : run.processes) {
    processes.push_back({process, NoisyDay(process.id)});
    process.state.latency = processes.back().noise.latency();
  }
  double largest_store = 0;
  std::vector<double> resident;
  while (run.elapsed < days * 24h) {
    for (Simulated& each : processes) take_sample(run, writer, each);
    run.elapsed += step;
    if (run.elapsed % 30min != 0s) continue;
    writer.flush();
    judge.work();
    if (run.elapsed % 1h != 0s) continue;
    render_metrics(judge.result());
    largest_store = std::max(largest_store, store_bytes(folder));
    if (run.elapsed % 24h != 0s) continue;
    resident.push_back(own_resident_bytes());
    fmt::print("day {:2}: {} resident, {} stored\n", resident.size(), format_bytes(resident.back()),
               format_bytes(largest_store));
    std::fflush(stdout);
  }
  writer.close();
  const double growth = resident.back() / resident.at(1);
  fmt::print("Resident size over that of day 2: {:.3f} (limit 1.03). The store at most: {} (limit 1 GiB)\n",
             growth, format_bytes(largest_store));
  const Duration start = monotonic_now();
  read_run(folder);
  fmt::print("Reading it back took {}\n", format_seconds(to_seconds(monotonic_now() - start)));
  return check_store(folder, run, processes) && growth <= 1.03 && largest_store < gib;
}

}  // namespace
}  // namespace heapsoak::test

int main(int count, char** arguments) try {
  const heapsoak::test::Sandbox folder;
  return heapsoak::test::simulate(folder.path(), count > 1 ? std::stoi(arguments[1]) : 30) ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
