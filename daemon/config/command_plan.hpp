#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "base/inherited.hpp"
#include "base/units.hpp"

namespace heapsoak {

inline constexpr std::string_view port_placeholder = "{port}";

enum class ReadyKind { none, port, http, output, command };

inline constexpr std::array<std::string_view, 5> ready_names{"none", "port", "http", "output", "command"};

constexpr std::string_view name_of(ReadyKind kind) { return ready_names.at(static_cast<std::size_t>(kind)); }

// How to tell that a program can take its load.
struct Readiness {
  ReadyKind kind = ReadyKind::none;
  std::vector<std::string> words;  // a host, a port and perhaps a path; a text; or a command
  Duration timeout = std::chrono::seconds(30);
};

// How a program is asked to end. After the timeout it is killed.
struct StopRule {
  int signal = SIGTERM;
  Duration timeout = std::chrono::seconds(30);

  bool operator==(const StopRule&) const = default;
};

inline constexpr StopRule load_stop_rule{SIGTERM, std::chrono::seconds(2)};

// An unmodified program to soak. Any of its texts may hold the port's placeholder.
struct CommandPlan {
  std::vector<std::string> words;
  std::vector<std::string> load;
  std::map<std::string, std::string> env;
  Readiness ready;
  StopRule stop;
  fs::path directory;
  fs::path program;       // the files that the first words name, once found
  fs::path load_program;  // empty without a load
  std::string load_where;
  std::string ready_where;

  // True if the program is told a port, so that several copies can run at once.
  bool takes_port() const;
  // True if a load or a readiness check could reach the wrong one of several copies.
  bool must_run_alone() const;
};

// All that heapsoak-watcher is told.
struct WatchOrder {
  CommandPlan command;
  fs::path probe;
  fs::path allocator;  // empty for glibc
  std::map<std::string, std::string> allocator_env;
  std::uint64_t memory_limit = 0;
  Duration answer_timeout{};
  // What the program would have got in heapsoak's place. The watcher finds the descriptors in a row, after
  // its own.
  SignalState signals;
  std::vector<int> descriptors;
  bool wants_sites = true;
  bool is_trial = false;  // then no load is started
};

// Bytes pass unchanged, since arguments and paths need not be UTF-8.
std::string pack(const WatchOrder& order);
WatchOrder unpack_watch_order(std::string_view packed);

}  // namespace heapsoak
