#include "config/kinds/command.hpp"

#include <algorithm>

#include "allocators/program_file.hpp"
#include "base/process.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"
#include "config/command/image_survey.hpp"
#include "config/command/read_command.hpp"
#include "config/command/wiring.hpp"
#include "config/files/find_allocator.hpp"
#include "config/files/find_program.hpp"
#include "config/files/preloadable.hpp"
#include "config/masking.hpp"
#include "config/yaml/value.hpp"

namespace heapsoak {
namespace {

// A file that the program has yet to make may lie in a folder that exists.
void add_existing_paths(const std::string& word, const CommandPlan& command,
                        std::vector<std::string>& files) {
  for (fs::path path : possible_paths_in(word)) {
    std::error_code missing;
    while (path.has_filename() && !fs::exists(command.directory / path, missing)) path = path.parent_path();
    if (path.has_filename() && std::ranges::count(files, path.string()) == 0) files.push_back(path);
  }
}

// One in {dir} is not there yet.
fs::path find_unless_made(const std::string& word, const CommandPlan& command, const std::string& where) {
  return placeholders_in(word).empty() ? find_program(word, command, where) : fs::path(word);
}

void find_programs_of(CommandPlan& program) {
  if (std::error_code error; !fs::is_directory(program.directory, error))
    fail("{}: folder: {} is {}", program.where, program.directory.string(),
         fs::exists(program.directory, error) ? "not a folder" : "missing");
  if (!program.image) program.program = find_unless_made(program.words.front(), program, program.where);
  for (NamedLoad& load : program.loads)
    load.program = find_unless_made(load.words.front(), program, load.where);
  if (program.ready.kind == ReadyKind::command)
    program.ready.words.front() = find_unless_made(program.ready.words.front(), program, program.ready_where);
  if (!program.setup.empty())
    program.setup.front() = find_unless_made(program.setup.front(), program, program.setup_where);
  // A named secret is one even if a file has its name.
  std::vector<const std::vector<std::string>*> lines{&program.words, &program.ready.words, &program.setup};
  for (const NamedLoad& load : program.loads) lines.push_back(&load.words);
  for (const std::vector<std::string>* line : lines) {
    for (const std::string& word : mask_secrets(*line)) add_existing_paths(word, program, program.files);
  }
}

void note_own_allocator(const fs::path& file, const std::string& shown, WorkloadPlan& workload) {
  if (const std::string sanitizer = sanitizer_of(file); !sanitizer.empty())
    fail("{}: {} is built with {}. {}", workload.source_where, shown, sanitizer, sanitizer_advice);
  const KnownAllocator* own = allocator_built_into(file);
  if (own == nullptr) return;
  const std::string name(own->name);
  AllocatorPlan built_in{.name = name, .where = workload.source_where, .base = name};
  if (!own->prefixed_symbol.empty())
    built_in.setting_variable = ProgramFile(file.c_str()).word_ending_in(own->syntax.variable).data();
  workload.builds = Builds{{built_in}};
}

}  // namespace

int parse_stop_signal(std::string_view text) {
  const std::string name = lowercase(text);
  for (const int signal : {SIGTERM, SIGINT, SIGQUIT, SIGHUP, SIGUSR1, SIGUSR2, SIGWINCH, SIGKILL}) {
    const std::string known = lowercase(signal_name(signal));
    if (name == known || "sig" + name == known || name == std::to_string(signal)) return signal;
  }
  fail("'{}' is none of: TERM, INT, QUIT, HUP, USR1, USR2, WINCH, KILL", text);
}

Image parse_image(std::string_view text) {
  if (text.empty() || text.starts_with('-') || text.find_first_of(" \t\r\n") != std::string_view::npos)
    fail("'{}' is not the name of an image, such as localhost/api:dev", mask_unclear(text));
  return {.name = std::string(text)};
}

KindKeys CommandPlan::keys() {
  return {"command",
          {"command", "image"},
          {"image", "load", "loads", "env", "ready", "stop", "folder", "setup", "files", "services"},
          "only a command takes this"};
}

CommandPlan CommandPlan::read(const Value& item, const Value&, WorkloadPlan& workload) {
  item.reject_keys({"params", "inputs", "arena", "threads", "rate"},
                   "a command has no calls, and does not take this");
  if (const auto schedule = item.find("schedule"); schedule && schedule->text() == "rounds")
    schedule->reject("a command has no calls, and always runs free");
  workload.schedule = Schedule::free;
  for (const auto& [measure, limit] : workload.budget) {
    if (measure != "peak_resident")
      item.require("budget").require(measure).reject(
          "a command has no calls; its only budget is peak_resident");
  }
  CommandPlan command = read_command(item);
  settle_readiness(command);
  return command;
}

WorkloadPlan workload_of(CommandPlan command, bool wants_sites) {
  command.where = "exec";
  settle_readiness(command);
  std::string name = fs::path(command.program_word()).filename();
  if (command.image) {
    name = fs::path(command.image->name).filename();
    name.resize(std::min(name.find_first_of(":@"), name.size()));
  }
  return {.name = printable(name),
          .where = command.where,
          .source_where = command.where,
          .kind = command,
          .wants_sites = wants_sites,
          .schedule = Schedule::free};
}

void CommandPlan::resolve(WorkloadPlan& workload, const fs::path& private_folder) {
  read_placeholders(*this);
  find_programs_of(*this);
  std::ranges::for_each(services, find_programs_of);
  for (CommandPlan& service : services) {
    if (service.image) read_image(service);
  }
  if (!image) note_own_allocator(program, program, workload);
  if (image)
    survey_image(*this, private_folder,
                 [&](const fs::path& file) { note_own_allocator(file, words.front(), workload); });
  if (is_judged_from_outside()) workload.builds = Builds{{{.name = "own", .where = workload.source_where}}};
  settle_readiness(*this);
  check_ports(*this);
}

void CommandPlan::for_each_text(const std::function<void(std::string&, const std::string&)>& take) {
  const auto take_all = [&](std::vector<std::string>& texts, const std::string& place) {
    for (std::string& text : texts) take(text, place);
  };
  take_all(words, where);
  for (NamedLoad& load : loads) take_all(load.words, load.where);
  take_all(ready.words, ready_where);
  take_all(setup, setup_where);
  for (auto& [variable, value] : env) take(value, fmt::format("{}: {}", where, variable));
  for (CommandPlan& service : services) service.for_each_text(take);
}

Placeholders CommandPlan::placeholders() const {
  Placeholders all;
  for (const CopiedFile& copy : copies) all.insert(copy.placeholders.begin(), copy.placeholders.end());
  CommandPlan(*this).for_each_text(
      [&](const std::string& text, const std::string&) { all.merge(placeholders_in(text)); });
  return all;
}

Placeholders CommandPlan::given_placeholders() const {
  Placeholders given = placeholders_in(join(words, " "));
  for (const auto& setting : env) given.merge(placeholders_in(setting.second));
  // A file may be a service's, unless the program knows where it is.
  const bool may_read_files = given.contains(dir_placeholder);
  for (const CopiedFile& copy : copies) {
    for (const std::string& each : copy.placeholders) {
      if (may_read_files || each != port_placeholder) given.insert(each);
    }
  }
  return given;
}

bool CommandPlan::has_any_image() const {
  return image || std::ranges::any_of(services, &CommandPlan::has_any_image);
}

WorkloadTraits CommandPlan::traits() const {
  Duration time_to_stop = load_stop_rule.timeout + stop.timeout;
  for (const CommandPlan& service : services) time_to_stop += service.stop.timeout;
  return {.age_unit = AgeUnit::milliseconds,
          .may_be_rerun = false,
          .has_load = !loads.empty(),
          .must_run_alone = has_fixed_address(*this),
          .has_own_data = !services.empty() || placeholders().contains(dir_placeholder),
          .is_read_from_outside = is_judged_from_outside(),
          .time_to_stop = time_to_stop,
          .ages_differ_because = "a command has no calls to repeat"};
}

void CommandPlan::mask(std::vector<std::string>* secrets) {
  const auto masked = [&](const std::vector<std::string>& texts, FirstWord first) {
    MaskedWords result = mask_words(texts, first, files);
    if (secrets != nullptr) std::ranges::move(result.secrets, std::back_inserter(*secrets));
    return result.words;
  };
  words = masked(words, FirstWord::program);
  for (NamedLoad& load : loads) load.words = masked(load.words, FirstWord::program);
  setup = masked(setup, FirstWord::program);
  ready.words = masked(ready.words, ready.first_word());
  if (secrets != nullptr) add_secrets(env, *secrets);
  for (auto& [variable, value] : env) {
    const std::string typed = std::exchange(value, masked_variable_of_command(variable, value));
    if (value != typed && secrets != nullptr) masked({typed}, FirstWord::argument);
  }
  if (image && secrets != nullptr) add_secrets(image->env, *secrets);
  if (image) image->env.clear();
  for (CommandPlan& service : services) service.mask(secrets);
}

std::vector<std::string> CommandPlan::secrets() const {
  std::vector<std::string> all;
  CommandPlan(*this).mask(&all);
  return all;
}

}  // namespace heapsoak
