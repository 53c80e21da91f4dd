// A step is one run of a named load.
#include <fmt/format.h>

#include "base/text.hpp"
#include "experiments/isolate/kinds/command_bench.hpp"

namespace heapsoak::isolate {
namespace {

// A search runs each load about so often, so one that takes longer than its share of the time is stopped.
constexpr double runs_of_each_load = 25;

constexpr std::string_view python_that_runs =
    R"py(for _ in range(int(sys.argv[2]) if len(sys.argv) > 2 else 10):
    for words in loads:
        words = [word.encode('latin-1').replace(b'{port}', sys.argv[1].encode()) for word in words]
        subprocess.run(words, cwd=folder.encode('latin-1'), env=environment, check=True)
)py";

class LoadsBench : public CommandBench {
 public:
  LoadsBench(const CellOrder& order, experiments::Runner& runner) : CommandBench(order, runner) {
    material_ = material_of_single_items(command_.loads.size());
    material_.moves_of_round = 1;
    longest_run_ = from_seconds(
        std::max(1.0, seconds_left() / runs_of_each_load / static_cast<double>(command_.loads.size())));
  }

  std::string name_of_step(std::size_t step) const override { return printable(command_.loads[step].name); }

  void describe(const Script& script, Cause& cause) const override {
    for (const Move& move : script.scenes.front()) cause.steps.push_back(name_of_step(move.item));
    cause.needs_new_values = cause.needs_early_leave = std::nullopt;
  }

  traffic::Reproducer reproducer_of(const Script& script, const std::string& summary) const override {
    CommandPlan masked = command_;
    masked.mask(nullptr);
    traffic::Reproducer reproducer;
    // What may not be stored, and what only heapsoak could fill in, comes from the environment.
    const auto python_of = [&](const std::string& typed, const std::string& stored, std::string variable) {
      Placeholders needed = placeholders_in(typed);
      needed.erase(port_placeholder);
      if (typed == stored && needed.empty()) return traffic::python_literal(typed);
      if (variable.empty()) variable = fmt::format("SECRET_{}", reproducer.credentials.size() + 1);
      reproducer.credentials[variable] = typed;
      return fmt::format("os.environb[b{}].decode('latin-1')", traffic::python_literal(variable));
    };
    std::string loads;
    for (const Move& move : script.scenes.front()) {
      std::vector<std::string> words = command_.loads[move.item].words;
      for (std::size_t place = 0; place < words.size(); ++place)
        words[place] = python_of(words[place], masked.loads[move.item].words.at(place), "");
      loads += fmt::format("    [{}],\n", join(words, ", "));
    }
    std::vector<std::string> names;
    names.reserve(command_.env.size());
    for (const auto& each : command_.env) names.push_back(each.first);
    reproducer.text = fmt::format(
        "#!/usr/bin/env python3\n# {}\n# Usage: THIS PORT [REPEATS]\n{}import os\nimport subprocess\nimport sys\n\n"
        "folder = ({})\nloads = [\n{}]\nenvironment = dict(os.environ, HEAPSOAK_PORT=sys.argv[1])\n{}",
        join(split(summary, '\n'), "\n# "),
        names.empty()
            ? ""
            : fmt::format("# The config also sets {}.\n", traffic::python_literal(join(names, ", "), "# ")),
        traffic::python_literal(command_.directory.string()), loads, python_that_runs);
    return reproducer;
  }

  WorkloadPlan workload_of(const Written& reproducer, double) override {
    WorkloadPlan workload = order_.workload;
    CommandPlan command = command_;
    command.loads.clear();
    for (const Move& move : reproducer.script.scenes.front())
      command.loads.push_back(command_.loads[move.item]);
    workload.kind = command;
    return workload;
  }

 private:
  std::optional<Gain> perform(std::int64_t repeats) override {
    Gain gain;
    for (std::int64_t repeat = 0; repeat < repeats; ++repeat) {
      for (const Scene& scene : script_.scenes) {
        for (const Move& move : scene) {
          const Duration end = monotonic_now() + longest_run_;
          if (!run_load(move.item, [&] { return monotonic_now() > end || seconds_left() <= 0; }))
            gain.astray.insert(move.item);
          if (!is_alive() || seconds_left() <= 0) return std::nullopt;
        }
      }
    }
    return gain;
  }

  Duration longest_run_{};
};

}  // namespace

std::unique_ptr<Workbench> workbench_of_loads(const CellOrder& order, experiments::Runner& runner) {
  return std::make_unique<LoadsBench>(order, runner);
}

}  // namespace heapsoak::isolate
