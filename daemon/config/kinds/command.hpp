#pragma once

#include <csignal>
#include <map>
#include <optional>

#include "config/command/placeholders.hpp"
#include "config/command/readiness.hpp"
#include "config/kinds/kind.hpp"

namespace heapsoak {

// How a program is asked to end. After the timeout it is killed.
struct StopRule {
  int signal = SIGTERM;
  Duration timeout = std::chrono::seconds(30);

  bool operator==(const StopRule&) const = default;
};

inline constexpr StopRule load_stop_rule{SIGTERM, std::chrono::seconds(2)};

struct NamedLoad {
  std::string name;  // empty for a plain `load`
  std::vector<std::string> words;
  fs::path program;
  std::string where;
};

// It is copied into {dir}, with its placeholders filled in.
struct CopiedFile {
  std::string name;
  fs::path source;
  std::string where;
  Placeholders placeholders;
};

// All but its name are learned from the engine.
struct Image {
  std::string name;
  std::string id;
  std::map<std::string, std::string> env;
  int exposed_port = 0;             // the lowest of TCP
  std::string cannot_load_because;  // a clause, if nothing of heapsoak's can be preloaded in it
  std::string user;  // "UID:GID" of heapsoak's own, if it may not read the processes of the image's
};

// An unmodified program to soak, or a service that it needs. Any of its texts may hold placeholders.
struct CommandPlan : KindDefaults {
  std::vector<std::string> words;
  std::vector<NamedLoad> loads;  // they take turns
  std::map<std::string, std::string> env;
  Readiness ready;
  StopRule stop;
  fs::path directory;
  fs::path program;  // the file that the first word names, once found; empty in an image
  std::string ready_where;
  std::vector<std::string> files;  // that its words name, and that would be masked if they did not exist
  std::optional<Image> image;
  bool has_own_folder = false;     // in place of the config's
  bool has_chosen_signal = false;  // otherwise an image's own is taken
  std::string where;

  std::string name;                   // of a service
  std::vector<CommandPlan> services;  // in the order of their start
  std::vector<std::string> setup;
  std::string setup_where;
  std::vector<CopiedFile> copies;

  static KindKeys keys();
  static CommandPlan read(const Value& item, const Value& source, WorkloadPlan& workload);
  void resolve(WorkloadPlan& workload, const fs::path& private_folder);
  WorkloadTraits traits() const;
  void mask(std::vector<std::string>* secrets);
  // What must be masked wherever it, its services or its load print it.
  std::vector<std::string> secrets() const;
  std::string program_word() const { return words.empty() ? "" : words.front(); }

  // Each text that may hold placeholders, those of its services too, with its place in the config.
  void for_each_text(const std::function<void(std::string&, const std::string&)>& take);
  // In any of those, or in a file that is copied.
  Placeholders placeholders() const;
  // Those that the program itself is told, in its words, its variables or a file.
  Placeholders given_placeholders() const;
  // True if the program is told a port, so that several copies can run at once.
  bool takes_port() const { return given_placeholders().contains(port_placeholder); }
  bool has_any_image() const;
  bool is_judged_from_outside() const { return image && !image->cannot_load_because.empty(); }
};

// Throws an Error that quotes the text.
int parse_stop_signal(std::string_view text);
Image parse_image(std::string_view text);

// The workload of `exec`, which is named after its program or its image.
WorkloadPlan workload_of(CommandPlan command, bool wants_sites);

}  // namespace heapsoak
