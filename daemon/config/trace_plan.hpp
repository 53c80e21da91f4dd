#pragma once

#include <memory>

#include "base/files.hpp"
#include "base/lap.hpp"
#include "trace/summary.hpp"

namespace heapsoak {

struct TracePlan {
  fs::path path;
  std::optional<double> speed;  // as a multiple of the recorded pace; none is flat out
  // The rest is known once it is resolved.
  trace::Summary summary;
  std::uint64_t calls_per_lap = 0;
  std::shared_ptr<const Descriptor> file;  // so that a new recording by that name changes no run; not stored

  Lap lap() const {
    const trace::Totals& totals = summary.totals;
    return {calls_per_lap,       speed.has_value(), summary.bytes, totals.requests,
            totals.milliseconds, totals.slots,      totals.seats};
  }
};

}  // namespace heapsoak
