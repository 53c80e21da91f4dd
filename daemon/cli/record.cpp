#include <sys/wait.h>

#include "base/log.hpp"
#include "base/machine.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "config/files/find_program.hpp"
#include "config/files/preloadable.hpp"
#include "config/plan.hpp"
#include "recorder/recorder.hpp"
#include "trace/summary.hpp"

namespace heapsoak::cli {
namespace {

// The program has standard output.
void tell_of_traces(std::vector<recorder::RecordedTrace> traces) {
  constexpr std::size_t most_listed = 10;
  std::ranges::stable_sort(traces, std::greater(), [](const auto& each) { return each.totals.requests; });
  for (const recorder::RecordedTrace& each : std::span(traces).first(std::min(most_listed, traces.size()))) {
    const std::string name =
        each.path.string() + (each.program.empty() ? "" : fmt::format(" ({})", each.program));
    fmt::print(stderr, "{}\n", printable(trace::describe_file(name, each.totals, each.ending)));
  }
  if (traces.size() > most_listed)
    fmt::print(stderr, "And {}.\n", format_count(traces.size() - most_listed, "shorter trace"));
  if (!traces.empty() && traces.front().totals.requests == 0)
    log::warn("No allocation was seen. If the program makes any, it has a malloc of its own.");
}

ExitStatus record_program(const Arguments& arguments) {
  const CommandPlan command{.words = arguments.all("CMD"), .directory = fs::current_path()};
  if (command.words.empty() || command.words.front().empty())
    fail("record needs a program, as in: heapsoak record -o server.trace -- ./server");
  const recorder::RecordOrder order{.program = find_program(command.words.front(), command, "record"),
                                    .words = command.words,
                                    .library = private_dir() / "libheapsoak-record.so",
                                    .trace = *arguments.text("--output"),
                                    .duration = arguments.parsed("--duration", parse_run_length)};
  if (const std::string sanitizer = sanitizer_of(order.program); !sanitizer.empty())
    fail("{} is built with {}. {}", order.program.string(), sanitizer, sanitizer_advice);
  if (const std::string cause = why_not_preloadable(order.program); !cause.empty())
    fail("{}, so its allocations cannot be recorded", cause);
  if (std::error_code missing; fs::equivalent(order.program, order.trace, missing))
    fail("-o: {} is the program itself", order.trace.string());
  recorder::Recording recording = recorder::record(order);
  const int status = recording.wait_status;
  if (status != 0) log::warn(fmt::format("The program {}.", describe_exit(status)));
  tell_of_traces(std::move(recording.traces));
  if (recording.has_failed_write)
    fail("a trace could not be written to its end, and is usable up to that point");
  return static_cast<ExitStatus>(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

}  // namespace

Command record_command() {
  return {
      "record",
      "Record the allocations of an unmodified program",
      {{.name = "CMD",
        .help = "The program and its arguments, after --",
        .repeats = true,
        .takes_the_rest = true},
       {"-o,--output", "TRACE", "The first process's trace; the others get TRACE.1, TRACE.2...", true},
       {"--duration", "TIME", "End the recording after this long, and let the program go on"}},
      "A config replays it as a workload:\n"
      "  workloads: [{name: server, trace: server.trace}]\n"
      "Exit status: the program's own, or 128 + the signal that killed it; 2 if a trace could not be written.",
      record_program};
}

}  // namespace heapsoak::cli
