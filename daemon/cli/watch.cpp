#include <set>

#include "base/descendants.hpp"
#include "base/log.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"
#include "cli/plan_flags.hpp"
#include "cli/soak.hpp"
#include "config/command/command_line.hpp"
#include "config/files/started_program.hpp"
#include "config/read_allocator.hpp"
#include "export/first_look.hpp"

namespace heapsoak::cli {
namespace {

class FirstLook : public SoakObserver {
 public:
  void started(Soak&, const RunRecord& run) override {
    run_ = &run;
    awaited_ = std::ranges::count(run.plan->workloads, true,
                                  [](const WorkloadPlan& each) { return each.traits.found_by.empty(); });
  }

  void each_second() override {
    for (const CellRecord& cell : shown_.size() < awaited_ ? cells_of(*run_) : std::vector<CellRecord>()) {
      // The news of its allocator and its limit follows the first sample.
      const std::optional<ProgramState>& program = cell.process.state.program;
      if (!cell.workload.traits.found_by.empty() || !program || program->allocator.empty() ||
          cell.process.samples.all().empty() || !cell.process.state.latest.resident_bytes ||
          !shown_.insert(cell.workload.name).second)
        continue;
      log::make_room();
      fmt::print("{}", render_first_look(cell));
      std::fflush(stdout);
    }
  }

 private:
  const RunRecord* run_ = nullptr;
  std::size_t awaited_ = 0;
  std::set<std::string> shown_;
};

std::string name_for(const ProcessPlan& process) {
  if (process.selector == Selector::pid) {
    const pid_t pid = std::stoi(process.text);
    const std::string name = read_process_stat(pid).value_or(ProcessStat{.name = process.text}).name;
    // The kernel keeps only the start of a long one.
    const std::string file = started_program_of(pid).filename();
    return name.size() == 15 && file.starts_with(name) ? file : name.empty() ? process.text : name;
  }
  if (process.each && process.text == "/") return "host";
  const fs::path path = fs::path(process.text + "/").parent_path();
  const std::string name = process.selector == Selector::match || process.selector == Selector::container
                               ? process.text
                           : process.selector == Selector::cgroup ? path.filename().string()
                                                                  : path.stem().string();
  return printable(mask_secrets(name.empty() ? process.text : name));
}

std::vector<ProcessPlan> selections_in(const Arguments& arguments) {
  std::vector<ProcessPlan> all;
  for (const auto& [flag, selector] : {std::pair{"PID", Selector::pid},
                                       {"--pidfile", Selector::pidfile},
                                       {"--unit", Selector::unit},
                                       {"--cgroup", Selector::cgroup},
                                       {"--container", Selector::container},
                                       {"--match", Selector::match}}) {
    for (const std::string& text : arguments.all(flag)) {
      ProcessPlan process =
          *Arguments({{flag, {text}}}).parsed(flag, [chosen = selector](const std::string& word) {
            return parse_process(chosen, word);
          });
      process.each = arguments.has("--each");
      if (process.each && selector != Selector::cgroup)
        fail("--each looks below a cgroup, as in --each --cgroup /system.slice, and does not go with {}",
             flag);
      all.push_back(std::move(process));
    }
  }
  if (all.empty() && arguments.has("--each"))
    all.push_back({.selector = Selector::cgroup, .text = "/", .each = true});
  if (all.empty())
    fail(
        "watch needs a process id, or one of --unit, --cgroup, --match and --pidfile, or --container or --each");
  if (const auto load = arguments.parsed("--load", parse_command_line))
    give_load(all.front(), *load, fs::current_path(), "--load");
  return all;
}

Plan plan_of_watch(const Arguments& arguments) {
  Plan plan{.jobs = 1};
  for (const ProcessPlan& process : selections_in(arguments)) {
    std::string name = name_for(process);
    while (std::ranges::count(plan.workloads, name, &WorkloadPlan::name) > 0)
      name +=
          "-" + (process.selector == Selector::pid ? process.text : std::string(name_of(process.selector)));
    plan.workloads.push_back(workload_of(process, name));
  }
  if (arguments.has("--name") && plan.workloads.size() > 1)
    fail("--name: it names one thing to watch, and {} are given", plan.workloads.size());
  plan.workloads.front().name = arguments.parsed("--name", parse_name).value_or(plan.workloads.front().name);
  return apply_flags(plan, arguments);
}

ExitStatus watch(const Arguments& arguments) {
  FirstLook first_look;
  return soak(plan_of_watch(arguments), arguments, {}, &first_look);
}

std::vector<Option> watch_options() {
  std::vector<Option> options{
      {.name = "PID", .help = "A process, with its descendants; there can be several", .repeats = true},
      {.name = "--unit",
       .value_name = "NAME",
       .help = "A systemd unit, through its restarts",
       .repeats = true},
      {.name = "--cgroup",
       .value_name = "PATH",
       .help = "A cgroup, such as a container's, through its restarts",
       .repeats = true},
      {.name = "--container",
       .value_name = "NAME",
       .help = "A container of podman or docker, through its restarts",
       .repeats = true},
      {.name = "--match",
       .value_name = "REGEX",
       .help = "The processes whose command line has this, through their restarts",
       .repeats = true},
      {.name = "--pidfile",
       .value_name = "FILE",
       .help = "The process whose id is there, through its restarts",
       .repeats = true},
      {"--each", "",
       "A cell for each service and container of this host, or below --cgroup, as they come and go"},
      {"--load", "'CMD'", "A command that keeps it busy. It runs unmeasured, and again whenever it ends"},
      {"--name", "NAME", "The workload's name; by default that of what is watched"}};
  const std::set<std::string> unfit{"CONFIG",       "--workloads", "--shard",   "--calls",
                                    "--allocators", "--resume",    "--no-rerun"};
  for (Option& option : run_options()) {
    if (option.name == "--duration") option.help = "How long to watch; by default until it is stopped";
    if (option.name == "--memory-limit") option.help.clear();
    if (!unfit.contains(option.name)) options.push_back(std::move(option));
  }
  return options;
}

}  // namespace

Command watch_command() {
  return {
      "watch", "Judge a process that is already running, without touching it", watch_options(),
      "It only reads. Ctrl-C ends it, with a report:\n"
      "  sudo heapsoak watch --unit redis-server --duration 1h\n"
      "  sudo heapsoak watch --each\n"
      "Exit status: 0 pass, 1 fail, 2 could not run, 3 inconclusive, or stopped before --duration was over.",
      watch};
}

}  // namespace heapsoak::cli
