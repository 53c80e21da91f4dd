#include "experiments/isolate/workbench.hpp"

#include <fmt/format.h>

#include <numeric>

namespace heapsoak::isolate {
namespace {

constexpr double most_gained_count = 200;

}  // namespace

Workbench::Workbench(const CellOrder& order, experiments::Runner& runner)
    : order_(order),
      runner_(runner),
      followed_(order.soaked),
      log_(runner.log_folder() / log_name(order.workload.name, "experiments", false)),
      end_(order.end) {}

void Workbench::start(const Launch& launch) {
  stop();
  state_ = {};
  process_.emplace(runner_, launch, state_, log_, WorkerEvents{.ended = [this] {
                     if (state_.end->is_failure()) last_failure_ = state_.end->cause;
                     must_stop_ = true;
                   }});
}

const ProcessState& Workbench::stop() {
  if (is_alive()) process_->finish();
  process_.reset();
  return state_;
}

double Workbench::room_bytes() const {
  return static_cast<double>(std::min(256 * mib, order_.launcher.plan.memory_limit / 4));
}

// It has gained so much that it could meet a limit.
bool Workbench::is_worn() const {
  const Gain gain = first_ && latest_ ? followed_.gain_of(*first_, *latest_) : Gain{};
  return gain.bytes > room_bytes() || gain.count > most_gained_count;
}

void Workbench::note(const std::string& event) {
  log_.append(fmt::format("heapsoak, with {:.1f} s left: {}\n", seconds_left(), event));
}

void Workbench::begin(const Script& script) {
  script_ = script;
  std::set<std::size_t> steps;
  for (const Scene& scene : script.scenes) {
    for (const Move& move : scene) steps.insert(material_.items[move.item].step);
  }
  note(fmt::format("trying {} of {}, from {}", format_count(script.moves(), "move"),
                   format_count(steps.size(), "step"), name_of_step(*steps.begin())));
  if (seconds_left() <= 0 || (!std::exchange(needs_restart_, false) && is_alive() && !is_worn())) return;
  note("starting a fresh process");
  start(launch_for(script_));
  first_ = latest_ = is_alive() ? read() : std::nullopt;
}

std::optional<Gain> Workbench::weigh(std::optional<Gain> work, std::int64_t repeats) {
  const std::optional<Sample> before = std::exchange(latest_, work && is_alive() ? read() : std::nullopt);
  if (!before || !latest_) {
    needs_restart_ = true;
    return std::nullopt;
  }
  // A runtime has no figure before its first collection.
  if (!followed_.level_in(*first_, Gauge::bytes) && !followed_.memory.empty()) first_ = latest_;
  const Gain gain = followed_.gain_of(*before, *latest_);
  const auto shown = [](std::optional<double> figure) {
    return figure ? fmt::format("{:+.0f}", *figure) : "unknown";
  };
  note(fmt::format("after {}, bytes {} and count {}", format_count(repeats, "repeat"), shown(gain.bytes),
                   shown(gain.count)));
  return Gain{gain.bytes, gain.count, work->seconds, work->astray};
}

std::optional<Gain> Workbench::play(std::int64_t repeats) {
  if (!latest_ || !is_alive() || seconds_left() <= 0) return std::nullopt;
  const Duration start = monotonic_now();
  std::optional<Gain> work = perform(repeats);
  if (work && work->seconds == 0) work->seconds = to_seconds(monotonic_now() - start);
  return weigh(work, repeats);
}

void Workbench::wait_for(Duration time) {
  Timer timer(runner_.loop());
  timer.after(time, runner_.resume());
  runner_.wait();
}

std::optional<Gain> Workbench::idle(double seconds) {
  if (!latest_ || !is_alive() || seconds_left() <= 0) return std::nullopt;
  wait_for(from_seconds(seconds));
  return weigh(Gain{}, 0);
}

Material material_of_single_items(std::size_t count) {
  Material material{.steps = Steps(count)};
  std::iota(material.steps.begin(), material.steps.end(), 0);
  for (const std::size_t step : material.steps) material.items.push_back({step});
  material.scopes = {{material.steps, material.steps}};
  material.surroundings = [](std::size_t item, std::set<std::size_t> steps) {
    steps.insert(item);
    return std::vector(steps.begin(), steps.end());
  };
  return material;
}

}  // namespace heapsoak::isolate
