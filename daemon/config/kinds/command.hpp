#pragma once

#include <array>
#include <csignal>
#include <map>

#include "base/masked_words.hpp"
#include "config/kinds/kind.hpp"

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

  FirstWord first_word() const {
    return kind == ReadyKind::command ? FirstWord::program : FirstWord::argument;
  }
};

// How a program is asked to end. After the timeout it is killed.
struct StopRule {
  int signal = SIGTERM;
  Duration timeout = std::chrono::seconds(30);

  bool operator==(const StopRule&) const = default;
};

inline constexpr StopRule load_stop_rule{SIGTERM, std::chrono::seconds(2)};

// An unmodified program to soak. Any of its texts may hold the port's placeholder.
struct CommandPlan : KindDefaults {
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
  std::vector<std::string> files;  // that its words name, and that would be masked if they did not exist

  static KindKeys keys();
  static CommandPlan read(const Value& item, const Value& source, WorkloadPlan& workload);
  void resolve(WorkloadPlan& workload, const fs::path& private_folder);
  WorkloadTraits traits() const;
  void mask(std::vector<std::string>* secrets);
  // What must be masked wherever it or its load prints it.
  std::vector<std::string> secrets() const;
  std::string program_word() const { return words.empty() ? "" : words.front(); }

  // True if the program is told a port, so that several copies can run at once.
  bool takes_port() const;
};

// Parsers shared by config keys and flags. They throw an Error that quotes the text.
std::vector<std::string> parse_command_line(std::string_view text);
Readiness parse_readiness(std::string_view text);
int parse_stop_signal(std::string_view text);
// The opposite of parse_readiness.
std::string flag_for(const Readiness& ready);

// A program that is told a port is ready when it listens there.
Readiness default_readiness(const CommandPlan& command);

// The workload of `exec`, which is named after its program.
WorkloadPlan workload_of(const CommandPlan& command, bool wants_sites);

}  // namespace heapsoak
