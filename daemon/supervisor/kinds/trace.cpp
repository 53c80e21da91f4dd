#include "supervisor/kinds/handler.hpp"

namespace heapsoak {
namespace {

class TraceHandler : public HandlerOf<TracePlan> {
 public:
  using HandlerOf::HandlerOf;

  Launch launch(const Launcher& launcher, const LaunchOrder& order) const override {
    const trace::Totals& totals = kind_.summary.totals;
    Launch launch = launcher.worker(order);
    launch.setup.lap = {kind_.calls_per_lap, kind_.speed.has_value(), kind_.summary.bytes,
                        totals.requests,     totals.milliseconds,     totals.slots,
                        totals.seats};
    launch.inputs = kind_.file->get();
    return launch;
  }

  Settings terms(std::uint64_t seed) const override {
    Settings terms = KindHandler::terms(seed);
    terms["trace"] = fmt::format("{:x}", kind_.summary.digest);
    // A pace cuts the trace into other calls.
    if (kind_.speed) terms["pace"] = fmt::format("{}x", *kind_.speed);
    return terms;
  }
};

}  // namespace

std::unique_ptr<KindHandler> make_handler(const WorkloadPlan& workload, const TracePlan&) {
  return std::make_unique<TraceHandler>(workload);
}

}  // namespace heapsoak
