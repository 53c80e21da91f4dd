#include "trace/import/import.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/inherited.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "export/json_values.hpp"
#include "trace/summary.hpp"

namespace heapsoak::cli {
namespace {

json_values::Json figures_of(const trace::ImportedProcess& process) {
  const trace::Totals& totals = process.totals;
  return {{"events", process.events},
          {"threads", totals.threads},
          {"peak_live_bytes", totals.peak_live_bytes},
          {"final_live_bytes", totals.live_bytes},
          {"unmatched_frees", totals.unmatched_frees},
          {"missed_frees", totals.missed_frees},
          {"requests", totals.requests},
          {"seconds", json_values::known(totals.seconds())},
          {"trace", process.trace.string()}};
}

void print_figures(const trace::Import& done) {
  json_values::Json json = figures_of(done.processes.front());
  json["origin"] = name_of(done.origin);
  json["other_processes"] = json_values::Json::array();
  for (const trace::ImportedProcess& other : std::span(done.processes).subspan(1))
    json["other_processes"].push_back(figures_of(other));
  fmt::print("{}", json_values::as_file(json));
}

ExitStatus convert_log(const Arguments& arguments) {
  const fs::path log = *arguments.text("FILE");
  const fs::path output = *arguments.text("--output");
  const Descriptor file(log == "-" ? ::dup(STDIN_FILENO) : ::open(log.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) fail_errno("{}: cannot read", log.string());
  std::error_code missing;
  if (fs::is_directory(log, missing)) fail("{} is a folder, not a log", log.string());
  if (fs::equivalent(log, output, missing)) fail("-o: {} is the log itself", output.string());
  raise_descriptor_limit();
  const trace::Import done =
      trace::import_log(file.get(), log == "-" ? "standard input" : log.string(), output,
                        arguments.has("--force") ? trace::Overwrite::allowed : trace::Overwrite::never);
  if (arguments.has("--json")) {
    print_figures(done);
    return ExitStatus::pass;
  }
  fmt::print("Read a log of {}.\n", done.title);
  for (const trace::ImportedProcess& process : done.processes)
    fmt::print("{}\n",
               printable(trace::describe_file(process.trace, process.totals, trace::Ending::complete)));
  return ExitStatus::pass;
}

}  // namespace

Command import_command() {
  return {
      "import",
      "Convert another tool's allocation log into a trace",
      {{"FILE", "", "The log, or - for standard input", true},
       {"-o,--output", "TRACE", "The trace to write; a log's further processes get TRACE.1, TRACE.2...",
        true},
       {"--force", "", "Replace traces that exist already"},
       {"--json", "", "Print the trace's figures as JSON"}},
      "It reads Android's memory_replay, glibc's mtrace, heaptrack --raw and Firefox's LogAlloc: plain, in\n"
      "gzip, bzip2, xz, zstd or lz4, or as the one file of a zip or tar archive.\n"
      "Exit status: 0 done, 2 not.",
      convert_log};
}

}  // namespace heapsoak::cli
