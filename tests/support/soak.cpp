#include "support/soak.hpp"

#include <csignal>

#include "base/error.hpp"
#include "base/text.hpp"
#include "support/http.hpp"

namespace heapsoak::test {
namespace {

Words command_line(const Sandbox& folder, const std::string& command, const std::string& config,
                   const std::string& flags) {
  folder.write("soak.yaml", config);
  Words words{command, "soak.yaml", "--out", "out"};
  for (const std::string& word : split(flags, ' ')) {
    if (!word.empty()) words.push_back(word);
  }
  return heapsoak_command(words);
}

}  // namespace

namespace {

// Joins the lines of each wrapped paragraph, which are indented by two more than its first.
Outcome unwrapped(Outcome outcome) {
  constexpr std::size_t shortest_full_line = 45;
  std::vector<std::string> lines;
  std::size_t last_size = 0;
  for (const std::string& line : split(outcome.out, '\n')) {
    const bool goes_on = last_size >= shortest_full_line &&
                         trim(lines.back()).find("  ") == std::string::npos &&
                         line.find_first_not_of(' ') == lines.back().find_first_not_of(' ') + 2;
    if (goes_on) lines.back() += fmt::format(" {}", trim(line));
    if (!goes_on) lines.push_back(line);
    last_size = line.size();
  }
  outcome.out = join(lines, "\n");
  return outcome;
}

}  // namespace

SoakOutcome with_report(const Outcome& outcome, const Sandbox& folder) {
  const bool written = fs::exists(folder / "out/report.json");
  return {unwrapped(outcome), written ? Json::parse(folder.read("out/report.json")) : Json()};
}

std::string test_module(const std::string& name) { return build_dir() / "test-modules" / (name + ".so"); }

std::string test_program(const std::string& name) {
  return (fs::path(name).has_extension() ? source_dir() / "tests/programs" : build_dir() / "test-programs") /
         name;
}

std::string scenario(const std::string& module, const std::string& name, long n, const std::string& more) {
  return fmt::format("  - {{name: {0}, module: '{1}', params: {{do: {0}, n: {2}}}{3}{4}}}\n", name,
                     test_module(module), n, more.empty() ? "" : ", ", more);
}

void compile_library(const Sandbox& folder, const Words& arguments) {
  Words command{"cc", "-shared", "-fPIC", "-fno-builtin"};
  command.insert(command.end(), arguments.begin(), arguments.end());
  const Outcome compiled = run_program(command, folder.path());
  if (compiled.status != 0) fail("cc failed: {}", compiled.err);
}

void build_nightly(const Sandbox& folder, const Words& definitions) {
  Words arguments{
      "-O2", "-g",        "-I", source_dir() / "workloads/include", source_dir() / "tests/modules/nightly.c",
      "-o",  "nightly.so"};
  arguments.insert(arguments.end(), definitions.begin(), definitions.end());
  compile_library(folder, arguments);
}

std::string nightly_scenario(const std::string& name, const std::string& more) {
  return fmt::format("  - {{name: {0}, module: nightly.so, params: {{do: {0}}}, {1}}}\n", name, more);
}

SoakOutcome heapsoak_in(const Sandbox& folder, const std::string& line) {
  SoakOutcome outcome{unwrapped(run_program(heapsoak_command(split(trim(line), ' ')), folder.path()))};
  const std::string label = "Results: ";
  if (const std::size_t at = outcome.out.rfind(label); at != std::string::npos)
    outcome.report = Json::parse(
        folder.read(fs::path(trim(std::string_view(outcome.out).substr(at + label.size()))) / "report.json"));
  return outcome;
}

std::string module_config(const std::string& name, const std::string& more) {
  return fmt::format("workloads:\n  - {{name: {0}, module: '{1}', {2}}}\n", name, test_module(name), more);
}

std::string calls_config(const std::string& name, long n, const std::string& more) {
  return "workloads:\n" + scenario("calls", name, n, more);
}

const Json& SoakOutcome::cell(const std::string& workload, const std::string& allocator) const {
  if (report.is_null()) fail("there is no report; heapsoak said: {}", err);
  for (const Json& each : cells()) {
    if (each.at("workload") == workload && each.at("allocator") == allocator) return each;
  }
  fail("the report has no cell {} on {}", workload, allocator);
}

Words kinds(const Json& cell) {
  Words found;
  for (const Json& finding : cell.at("findings")) found.push_back(finding.at("kind"));
  return found;
}

Json failing_findings(const Json& cell) {
  Json findings = Json::array();
  for (const Json& finding : cell.at("findings")) {
    if (finding.at("allowed") == false) findings.push_back(finding);
  }
  return findings;
}

Words failing_kinds(const Json& cell) { return kinds({{"findings", failing_findings(cell)}}); }

SoakOutcome soak_in(const Sandbox& folder, const std::string& config, const std::string& flags) {
  return with_report(run_program(command_line(folder, "run", config, "--listen off " + flags), folder.path()),
                     folder);
}

SoakOutcome compare_in(const Sandbox& folder, const std::string& config, const std::string& flags) {
  return with_report(run_program(command_line(folder, "compare", config, flags), folder.path()), folder);
}

SoakOutcome soak(const std::string& config, const std::string& flags) {
  return soak_in(Sandbox(), config, flags);
}

SoakOutcome exec_in(const Sandbox& folder, const std::string& flags, const Words& command,
                    const Words& more_flags) {
  Words words = split("exec --out out --listen off " + flags, ' ');
  words.insert(words.end(), more_flags.begin(), more_flags.end());
  words.emplace_back("--");
  words.insert(words.end(), command.begin(), command.end());
  return with_report(run_program(heapsoak_command(words), folder.path()), folder);
}

SoakOutcome exec(const std::string& flags, const Words& command, const Words& more_flags) {
  return exec_in(Sandbox(), flags, command, more_flags);
}

SoakOutcome rerun_in(const Sandbox& folder, const std::string& verb, const std::string& flags,
                     const Words& command) {
  Words words = split(verb + " --out out " + flags, ' ');
  if (!command.empty()) words.emplace_back("--");
  words.insert(words.end(), command.begin(), command.end());
  return with_report(run_program(heapsoak_command(words), folder.path()), folder);
}

LiveSoak::LiveSoak(const std::string& command, const std::string& config, const std::string& flags,
                   const std::function<void(const Sandbox&)>& prepare)
    : command_(command_line(folder_, command, config, "--listen 127.0.0.1:0 " + flags)) {
  if (prepare) prepare(folder_);
  start();
}

void LiveSoak::restart(int signal) {
  program_->stop(signal);
  start();
}

bool LiveSoak::reload() {
  const auto reloads = [&] { return series_value(metrics(), "heapsoak_config_reloads_total"); };
  const std::optional<double> before = reloads();
  ::kill(program_->pid(), SIGHUP);
  if (!eventually([&] { return reloads() > before; })) fail("heapsoak did not reload: {}", program_->err());
  return series_value(metrics(), "heapsoak_config_last_reload_successful") == 1;
}

std::optional<double> LiveSoak::value(const std::string& metric, const std::string& workload,
                                      const std::string& allocator, const std::string& more) const {
  return series_value(metrics(), fmt::format(R"(heapsoak_{}{{workload="{}",allocator="{}"{}}})", metric,
                                             workload, allocator, more));
}

bool LiveSoak::has_finding(const std::string& kind, const std::string& workload,
                           const std::string& allocator) const {
  return value("finding", workload, allocator, fmt::format(R"(,kind="{}",allowed="false")", kind)) == 1;
}

Json LiveSoak::cell(const std::string& workload, const std::string& allocator) const {
  return SoakOutcome{{}, report()}.cell(workload, allocator);
}

std::map<std::string, pid_t> LiveSoak::workers() const {
  std::map<std::string, pid_t> found;
  for (const pid_t child : children_of(program_->pid())) {
    const Words words = split(try_read_file(fmt::format("/proc/{}/cmdline", child)).value_or(""), '\0');
    for (const std::string& word : words) {
      if (word.ends_with("/timed") || word.ends_with("/twin")) found.try_emplace(word, child);
    }
    if (words.size() > 1 && words[0].ends_with("heapsoak-watcher")) found[words[1]] = child;
  }
  return found;
}

void LiveSoak::start() {
  program_.emplace(command_, folder_.path());
  const std::string announcement = "Metrics are at http://127.0.0.1:";
  const auto is_ready = [&] {
    const std::string log = program_->err();
    const std::size_t at = log.find(announcement);
    if (at == std::string::npos) return false;
    port_ = std::stoi(log.substr(at + announcement.size()));
    return http_request(url("/-/ready")).status == 200;
  };
  if (!eventually(is_ready)) fail("heapsoak did not become ready: {}", program_->err());
}

std::string LiveSoak::url(const std::string& path) const {
  return fmt::format("http://127.0.0.1:{}{}", port_, path);
}
Json LiveSoak::report() const { return Json::parse(http_request(url("/api/v1/report")).body); }
std::string LiveSoak::metrics() const { return http_request(url("/metrics")).body; }
SoakOutcome LiveSoak::stop(int signal) { return with_report(program_->stop(signal), folder_); }

std::optional<double> series_value(const std::string& metrics, const std::string& series) {
  const std::size_t at = metrics.find("\n" + series + " ");
  if (at == std::string::npos) return std::nullopt;
  return std::stod(metrics.substr(at + series.size() + 2, 40));
}

std::string sql(const Sandbox& folder, const std::string& query) {
  return run_program({"sqlite3", "-cmd", ".timeout 10000", folder / "out/run.db", query}).out;
}

std::vector<pid_t> children_of(pid_t parent) {
  std::vector<pid_t> children;
  for (const auto& entry : fs::directory_iterator("/proc")) {
    const std::string name = entry.path().filename();
    if (name.find_first_not_of("0123456789") != std::string::npos) continue;
    const std::string status = try_read_file(entry.path() / "status").value_or("");
    if (status.find(fmt::format("\nPPid:\t{}\n", parent)) != std::string::npos)
      children.push_back(std::stoi(name));
  }
  return children;
}

}  // namespace heapsoak::test
