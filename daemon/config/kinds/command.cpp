#include "config/kinds/command.hpp"

#include <algorithm>
#include <charconv>

#include "allocators/program_file.hpp"
#include "base/log.hpp"
#include "base/process.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"
#include "config/files/find_allocator.hpp"
#include "config/files/find_program.hpp"
#include "config/files/preloadable.hpp"
#include "config/masking.hpp"
#include "config/read_allocator.hpp"
#include "config/shell_words.hpp"
#include "net/url.hpp"

namespace heapsoak {
namespace {

bool has_port(const std::string& text) { return text.find(port_placeholder) != std::string::npos; }

bool is_port(std::string_view text) {
  std::uint16_t port = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), port);
  return text == port_placeholder || (error == std::errc() && end == text.data() + text.size() && port != 0);
}

// A host, which is empty for loopback, and a port.
std::optional<std::vector<std::string>> parse_place(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  std::string_view host = colon == std::string_view::npos ? "" : text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (!is_port(text.substr(colon + 1)) || host.find_first_of("/@ ") != std::string_view::npos)
    return std::nullopt;
  return {{std::string(host), std::string(text.substr(colon + 1))}};
}

Readiness parse_url(std::string_view text) {
  constexpr std::string_view scheme = "http://";
  if (!text.starts_with(scheme))
    fail("'{}' does not start with http://; for anything else use a command, such as curl",
         mask_unclear(text));
  // A port must be a number for the URL to be read.
  const std::size_t place_end = std::min(text.find_first_of("/?#", scheme.size()), text.size());
  const bool is_given_port = text.substr(0, place_end).ends_with(port_placeholder);
  const net::Url url(is_given_port ? std::string(text).replace(place_end - port_placeholder.size(),
                                                               port_placeholder.size(), "1")
                                   : std::string(text));
  auto words = parse_place(url.part(CURLUPART_HOST) + ":" +
                           (is_given_port ? std::string(port_placeholder) : url.part(CURLUPART_PORT)));
  if (!words || !url.part(CURLUPART_USER).empty())
    fail("'{}' is not a URL such as http://127.0.0.1:{{port}}/health", mask_unclear(text));
  const std::string query = url.part(CURLUPART_QUERY);
  words->push_back(url.part(CURLUPART_PATH) + (query.empty() ? "" : "?" + query));
  return {ReadyKind::http, *words};
}

Readiness wait_for_output(std::string_view text) {
  if (text.empty()) fail("the text to wait for is empty");
  return {ReadyKind::output, {std::string(text)}};
}

const std::string& text_of(const Value& value) {
  if (value.is_map() && value.find("port"))
    value.reject("write \"{port}\" in quotes, or YAML reads it as a map");
  if (value.text().find('\0') != std::string::npos) value.reject("a NUL cannot be passed to a program");
  return value.text();
}

std::vector<std::string> read_words(const Value& value) {
  if (!value.is_list()) {
    text_of(value);
    return value.as(parse_command_line);
  }
  std::vector<std::string> words;
  for (const Value& item : value.items()) words.push_back(text_of(item));
  if (words.empty() || words.front().empty()) value.reject("it names no program");
  return words;
}

Readiness read_readiness(const Value& value, const CommandPlan& command) {
  if (!value.is_map()) return value.as(parse_readiness);
  value.allow_only({"port", "http", "output", "command", "timeout"});
  std::optional<Readiness> ready;
  for (const Value& entry : value.entries()) {
    if (entry.key() == "timeout") continue;
    if (ready) entry.reject("`ready` takes one of port, http, output and command");
    if (entry.key() == "command") {
      ready = {ReadyKind::command, read_words(entry)};
    } else if (entry.key() == "port") {
      const auto place = parse_place(text_of(entry));
      if (!place)
        entry.reject(fmt::format("'{}' is neither a port nor HOST:PORT", mask_unclear(entry.text())));
      ready = {ReadyKind::port, *place};
    } else {
      ready = entry.as(entry.key() == "http" ? parse_url : wait_for_output);
    }
  }
  if (!ready) ready = default_readiness(command);
  if (const auto timeout = value.find("timeout")) ready->timeout = timeout->as(parse_run_length);
  return *ready;
}

// A file that the program has yet to make may lie in a folder that exists.
void add_existing_paths(const std::string& word, const CommandPlan& command,
                        std::vector<std::string>& files) {
  for (fs::path path : possible_paths_in(word)) {
    std::error_code missing;
    while (path.has_filename() && !fs::exists(command.directory / path, missing)) path = path.parent_path();
    if (path.has_filename() && std::ranges::count(files, path.string()) == 0) files.push_back(path);
  }
}

}  // namespace

std::vector<std::string> parse_command_line(std::string_view text) {
  std::vector<std::string> words = split_shell_words(text);
  if (words.empty() || words.front().empty()) fail("it names no program");
  for (const char* sign : {"|", "||", "&&", "&", ";", ">", "<", ">/dev/null", "2>&1"}) {
    if (std::ranges::find(words, sign) == words.end()) continue;
    log::warn(fmt::format(
        "'{}' is passed to {} as an argument, since no shell is used. For one, write sh -c '...'.", sign,
        words.front()));
    break;
  }
  return words;
}

Readiness parse_readiness(std::string_view text) {
  const std::string_view after_colon = text.substr(text.find(':') + 1);
  if (text == "none") return {};
  if (text.starts_with("output:")) return wait_for_output(after_colon);
  if (text.starts_with("command:")) return {ReadyKind::command, parse_command_line(after_colon)};
  if (text.find("://") != std::string_view::npos) return parse_url(text);
  const std::string_view place = text == "port"              ? port_placeholder
                                 : text.starts_with("port:") ? after_colon
                                                             : text;
  if (const auto words = parse_place(place)) return {ReadyKind::port, *words};
  fail("'{}' is none of: port, PORT, HOST:PORT, http://HOST:PORT/PATH, output:TEXT, command:CMD, none",
       mask_unclear(text));
}

std::string flag_for(const Readiness& ready) {
  const std::vector<std::string>& words = ready.words;
  if (ready.kind == ReadyKind::none || words.empty()) return "none";
  if (ready.kind == ReadyKind::output) return "output:" + words.front();
  if (ready.kind == ReadyKind::command) return "command:" + join_shell_words(words);
  const std::string host = words[0].find(':') == std::string::npos ? words[0] : "[" + words[0] + "]";
  const std::string place = host.empty() ? words.at(1) : host + ":" + words.at(1);
  return ready.kind == ReadyKind::http ? "http://" + place + words.at(2) : place;
}

int parse_stop_signal(std::string_view text) {
  const std::string name = lowercase(text);
  for (const int signal : {SIGTERM, SIGINT, SIGQUIT, SIGHUP, SIGUSR1, SIGUSR2, SIGWINCH, SIGKILL}) {
    const std::string known = lowercase(signal_name(signal));
    if (name == known || "sig" + name == known || name == std::to_string(signal)) return signal;
  }
  fail("'{}' is none of: TERM, INT, QUIT, HUP, USR1, USR2, WINCH, KILL", text);
}

Readiness default_readiness(const CommandPlan& command) {
  return command.takes_port() ? parse_readiness("port") : Readiness{};
}

KindKeys CommandPlan::keys() {
  return {"command", {"command"}, {"load", "env", "ready", "stop"}, "only a command takes this"};
}

CommandPlan CommandPlan::read(const Value& item, const Value& source, WorkloadPlan& workload) {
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
  CommandPlan command{.words = read_words(source), .directory = item.folder()};
  if (const auto env = item.find("env")) {
    for (const Value& entry : env->entries()) text_of(entry);
    command.env = read_settings(*env);
  }
  if (const auto load = item.find("load")) {
    command.load = read_words(*load);
    command.load_where = load->where();
  }
  const auto ready = item.find("ready");
  command.ready = ready ? read_readiness(*ready, command) : default_readiness(command);
  if (ready) command.ready_where = ready->where();
  if (const auto stop = item.find("stop")) {
    stop->allow_only({"signal", "timeout"});
    if (const auto signal = stop->find("signal")) command.stop.signal = signal->as(parse_stop_signal);
    if (const auto timeout = stop->find("timeout")) command.stop.timeout = timeout->as(parse_run_length);
  }
  return command;
}

WorkloadPlan workload_of(const CommandPlan& command, bool wants_sites) {
  return {.name = printable(fs::path(command.program_word()).filename().string()),
          .where = "exec",
          .source_where = "exec",
          .kind = command,
          .wants_sites = wants_sites,
          .schedule = Schedule::free};
}

void CommandPlan::resolve(WorkloadPlan& workload, const fs::path&) {
  program = find_program(words.front(), *this, workload.source_where);
  if (const std::string sanitizer = sanitizer_of(program); !sanitizer.empty())
    fail("{}: {} is built with {}. {}", workload.source_where, program.string(), sanitizer, sanitizer_advice);
  if (const KnownAllocator* own = allocator_built_into(program)) {
    const std::string name(own->name);
    AllocatorPlan built_in{.name = name, .where = workload.source_where, .base = name};
    if (!own->prefixed_symbol.empty())
      built_in.setting_variable = ProgramFile(program.c_str()).word_ending_in(own->syntax.variable).data();
    workload.builds = Builds{{built_in}};
  }
  if (!load.empty()) load_program = find_program(load.front(), *this, load_where);
  if (ready.kind == ReadyKind::command)
    ready.words.front() = find_program(ready.words.front(), *this, ready_where);
  // A named secret is one even if a file has its name.
  for (const std::vector<std::string>* texts : {&words, &load, &ready.words}) {
    for (const std::string& word : mask_secrets(*texts)) add_existing_paths(word, *this, files);
  }
}

bool CommandPlan::takes_port() const {
  return std::ranges::any_of(words, has_port) ||
         std::ranges::any_of(env, [](const auto& setting) { return has_port(setting.second); });
}

WorkloadTraits CommandPlan::traits() const {
  const bool is_approached =
      !load.empty() || (ready.kind != ReadyKind::none && ready.kind != ReadyKind::output);
  // The program may read the port from HEAPSOAK_PORT.
  const bool has_own_port =
      takes_port() || std::ranges::any_of(load, has_port) || std::ranges::any_of(ready.words, has_port);
  return {.age_unit = AgeUnit::milliseconds,
          .may_be_rerun = false,
          .has_load = !load.empty(),
          .must_run_alone = is_approached && !has_own_port,
          .time_to_stop = load_stop_rule.timeout + stop.timeout,
          .ages_differ_because = "a command has no calls to repeat"};
}

void CommandPlan::mask(std::vector<std::string>* secrets) {
  const auto masked = [&](const std::vector<std::string>& texts, FirstWord first) {
    MaskedWords result = mask_words(texts, first, files);
    if (secrets != nullptr) std::ranges::move(result.secrets, std::back_inserter(*secrets));
    return result.words;
  };
  words = masked(words, FirstWord::program);
  load = masked(load, FirstWord::program);
  ready.words = masked(ready.words, ready.first_word());
  if (secrets != nullptr) add_secrets(env, *secrets);
  for (auto& [name, value] : env) {
    const std::string typed = std::exchange(value, masked_variable_of_command(name, value));
    if (value != typed && secrets != nullptr) masked({typed}, FirstWord::argument);
  }
}

std::vector<std::string> CommandPlan::secrets() const {
  std::vector<std::string> all;
  CommandPlan(*this).mask(&all);
  return all;
}

}  // namespace heapsoak
