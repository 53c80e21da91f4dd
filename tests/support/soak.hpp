#pragma once

#include <nlohmann/json.hpp>

#include "support/program.hpp"

namespace heapsoak::test {

using Json = nlohmann::json;
using Words = std::vector<std::string>;

inline constexpr double megabyte = 1 << 20;

inline const Words every_allocator{"glibc", "jemalloc", "mimalloc", "tcmalloc", "tbb"};

// The path of a library built from tests/modules.
std::string test_module(const std::string& name);

// The path of a program built from tests/programs, or of a script there.
std::string test_program(const std::string& name);

// A line of a `workloads` list that runs one scenario of calls.c or heaps.c, and is named after it.
// `more` holds further keys, as in "threads: 2".
std::string scenario(const std::string& module, const std::string& name, long n = 0,
                     const std::string& more = "");

// Runs `cc -shared` in the folder. Throws if it fails.
void compile_library(const Sandbox& folder, const Words& arguments);

// Builds tests/modules/nightly.c as folder/nightly.so, with definitions such as "-DTIME=120".
void build_nightly(const Sandbox& folder, const Words& definitions = {});
// A line of a `workloads` list that runs one of its scenarios.
std::string nightly_scenario(const std::string& name, const std::string& more = "");

// Runs heapsoak from `folder`. `line` is split at spaces. The report is that in the folder which it prints.
struct SoakOutcome;
SoakOutcome heapsoak_in(const Sandbox& folder, const std::string& line);

// The `workloads` key with one item: a test module, or a scenario of calls.c.
std::string module_config(const std::string& name, const std::string& more = "");
std::string calls_config(const std::string& name, long n = 0, const std::string& more = "");

struct SoakOutcome : Outcome {
  Json report;  // null if there is none

  // Throws if there is no such cell.
  const Json& cell(const std::string& workload, const std::string& allocator = "glibc") const;
  const Json& cells() const { return report.at("cells"); }
};

// With the report in folder/out.
SoakOutcome with_report(const Outcome& outcome, const Sandbox& folder);

// The kinds of a cell's findings.
Words kinds(const Json& cell);

// A command's slowdown may be the machine's, and is allowed.
Json failing_findings(const Json& cell);
Words failing_kinds(const Json& cell);

// Runs a config from `folder` into folder/out, with no HTTP. `flags` is split at spaces.
SoakOutcome soak_in(const Sandbox& folder, const std::string& config, const std::string& flags = "");
SoakOutcome compare_in(const Sandbox& folder, const std::string& config, const std::string& flags);
SoakOutcome soak(const std::string& config, const std::string& flags = "");

// `heapsoak exec`, from `folder` into folder/out, with no HTTP. `flags` is split at spaces.
SoakOutcome exec_in(const Sandbox& folder, const std::string& flags, const Words& command,
                    const Words& more_flags = {});
SoakOutcome exec(const std::string& flags, const Words& command, const Words& more_flags = {});

// `heapsoak tune` or `heapsoak explain`, from `folder` into folder/out. `flags` is split at spaces, and has
// the config if there is no command.
SoakOutcome rerun_in(const Sandbox& folder, const std::string& verb, const std::string& flags,
                     const Words& command = {});

// `run` or `serve` in the background, on a free loopback port. It is ready once this is constructed.
class LiveSoak {
 public:
  // `prepare` can put files into the folder first.
  LiveSoak(const std::string& command, const std::string& config, const std::string& flags = "",
           const std::function<void(const Sandbox&)>& prepare = {});

  // Stops it with the signal, and starts it again in the same folder.
  void restart(int signal);
  // Sends SIGHUP, and waits for the outcome. False if the reload was refused.
  bool reload();
  // A cell's series. `more` holds further labels.
  std::optional<double> value(const std::string& metric, const std::string& workload,
                              const std::string& allocator = "glibc", const std::string& more = "") const;
  bool has_finding(const std::string& kind, const std::string& workload,
                   const std::string& allocator = "glibc") const;
  Json cell(const std::string& workload, const std::string& allocator = "glibc") const;
  // The long-lived processes, by labels such as "parse/glibc/timed".
  std::map<std::string, pid_t> workers() const;

  int port() const { return port_; }
  std::string url(const std::string& path) const;
  Json report() const;
  std::string metrics() const;
  const Sandbox& folder() const { return folder_; }
  Program& program() { return *program_; }
  SoakOutcome stop(int signal);

 private:
  void start();

  Sandbox folder_;
  Words command_;
  std::optional<Program> program_;
  int port_ = 0;
};

// The value of the series that is written exactly so, if there is one.
std::optional<double> series_value(const std::string& metrics, const std::string& series);

// What sqlite3 prints for a query on folder/out/run.db.
std::string sql(const Sandbox& folder, const std::string& query);

// A process's children.
std::vector<pid_t> children_of(pid_t parent);

}  // namespace heapsoak::test
