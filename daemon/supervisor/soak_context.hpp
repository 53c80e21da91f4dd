#pragma once

#include "base/log.hpp"
#include "store/run_writer.hpp"
#include "supervisor/process/event_loop.hpp"
#include "supervisor/process/launch.hpp"

namespace heapsoak {

class HostWatcher;

// What every part of a running soak shares.
struct SoakContext {
  EventLoop& loop;
  RunRecord& run;
  RunWriter& writer;
  Launcher launcher;
  fs::path log_folder;
  Duration origin = monotonic_now();
  Callback process_ended = [] {};
  HostWatcher* host_watcher = nullptr;

  Duration elapsed() const { return monotonic_now() - origin; }

  // Logs it, and keeps it for the report.
  void warn(const std::string& message) const {
    if (note(message)) log::warn(message);
  }

  // Keeps it for the report. False if that has it already.
  bool note(const std::string& message) const {
    constexpr std::size_t most_warnings = 50;
    if (std::ranges::find(run.warnings, message) != run.warnings.end()) return false;
    if (run.warnings.size() >= most_warnings) run.warnings.erase(run.warnings.begin());
    run.warnings.push_back(message);
    return true;
  }
};

// Calls `done` once the returned callback has been called `count` times; at once if that is 0.
inline Callback after_all(std::size_t count, const Callback& done) {
  if (count == 0) done();
  return [left = std::make_shared<std::size_t>(count), done] {
    if (--*left == 0) done();
  };
}

}  // namespace heapsoak
