#pragma once

#include "analysis/tune/sizing.hpp"
#include "export/wording.hpp"
#include "record/tuning.hpp"

namespace heapsoak::tune {

struct PasteLine {
  std::string_view place;  // "shell", "systemd", "Dockerfile", "Kubernetes", "Docker", "heapsoak" or "code"
  std::string text;        // the Dockerfile's may have several lines
};

// What gives the workload this candidate, in each place's own quoting.
std::vector<PasteLine> lines_to_paste(const Tuning& tuning, std::size_t candidate,
                                      const WorkloadPlan& workload, const WorkloadPlan* as_typed = nullptr);

std::vector<PasteLine> lines_to_paste(const Sizing& sizing);

}  // namespace heapsoak::tune
