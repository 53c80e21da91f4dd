#include "cli/progress.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/log.hpp"
#include "base/text.hpp"
#include "export/wording.hpp"

namespace heapsoak::cli {
namespace {

using namespace std::chrono_literals;

bool can_redraw() {
  const char* terminal = std::getenv("TERM");
  return ::isatty(STDERR_FILENO) != 0 && (terminal == nullptr || std::string_view(terminal) != "dumb");
}

// By calls, from the share that the cells have made so far.
std::optional<double> seconds_left(const RunRecord& run, const std::vector<CellRecord>& cells) {
  std::optional<double> left;
  if (run.plan->duration) left = std::max(0.0, to_seconds(*run.plan->duration + run.extension - run.elapsed));
  if (!run.plan->calls) return left;
  double spent = 0;
  double needed = 0;
  for (const CellRecord& cell : cells) {
    const Sample& latest = cell.process.state.latest;
    const auto running = static_cast<double>(latest.running_ns);
    spent += running;
    if (cell.process.state.end) continue;
    if (latest.calls() == 0) return left;
    needed += running * static_cast<double>(*run.plan->calls - latest.calls()) /
              static_cast<double>(latest.calls());
  }
  if (spent == 0) return left;
  const double by_calls = to_seconds(run.elapsed) * needed / spent;
  return std::min(left.value_or(by_calls), by_calls);
}

}  // namespace

void Progress::started(Soak&, const RunRecord& run) {
  run_ = &run;
  on_terminal_ = can_redraw();
  log::before_each_line([this] { erase(); });
}

void Progress::ended() {
  erase();
  log::before_each_line({});
}

std::string Progress::summary() const {
  Figure calls;
  std::int64_t resident = 0;
  std::size_t running = 0;
  for (const CellRecord& cell : cells_) {
    const ProcessState& state = cell.process.state;
    if (cell.workload.has_calls()) calls = calls.value_or(0) + state.latest.calls();
    if (!state.started || state.end) continue;
    resident += state.latest.resident_bytes.value_or(0);
    ++running;
  }
  const std::optional<double> left = seconds_left(*run_, cells_);
  return fmt::format("{} of {} running, {}{} resident, {} in{}", running, format_count(cells_.size(), "cell"),
                     calls ? format_count(*calls, "call") + ", " : "", wording::bytes(resident),
                     format_seconds(to_seconds(run_->elapsed)),
                     left ? fmt::format(", {} left", *left < 1 ? "under 1 s" : format_seconds(*left)) : "");
}

void Progress::each_second() {
  if (on_terminal_ || run_->elapsed >= next_line_) cells_ = cells_of(*run_);
  if (on_terminal_) return draw();
  if (run_->elapsed < next_line_) return;
  next_line_ = run_->elapsed + std::clamp<Duration>(run_->elapsed / 4, 5s, 10min);
  log::info(summary());
}

void Progress::draw() {
  winsize size{};
  ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  // Lines that scroll off the top could not be erased again.
  const std::size_t room = std::max<int>(size.ws_row > 0 ? size.ws_row : 24, 5) - 4;
  wording::Table rows{{"workload", "allocator", "calls", "resident", ""}};
  for (const CellRecord& cell : std::span(cells_).first(std::min(room, cells_.size()))) {
    const ProcessState& state = cell.process.state;
    rows.push_back({wording::name(cell.workload.name), wording::name(cell.allocator.name),
                    wording::count(calls_of(cell)), wording::bytes(state.latest.resident_bytes),
                    std::string(state.end       ? name_of(state.end->kind)
                                : state.started ? ""
                                                : "waiting")});
  }
  std::string text = format_table(rows, "llrrl");
  if (cells_.size() > room) text += fmt::format("and {} more\n", cells_.size() - room);
  text += summary() + '\n';
  erase();
  // With wrapping off, a long line is cut and still counts as one.
  write_all(STDERR_FILENO, "\x1b[?7l" + text + "\x1b[?7h");
  lines_drawn_ = std::ranges::count(text, '\n');
}

void Progress::erase() {
  if (lines_drawn_ > 0)
    write_all(STDERR_FILENO, fmt::format("\r\x1b[{}A\x1b[J", std::exchange(lines_drawn_, 0)));
}

}  // namespace heapsoak::cli
