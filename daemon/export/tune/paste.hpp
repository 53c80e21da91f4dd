#pragma once

#include "export/wording.hpp"
#include "record/tuning.hpp"

namespace heapsoak::tune {

struct PasteLine {
  std::string_view place;  // "shell", "systemd", "Dockerfile", "Kubernetes", "heapsoak" or "code"
  std::string text;        // the Dockerfile's may have two lines
};

// What gives the workload this candidate, in each place's own quoting.
std::vector<PasteLine> lines_to_paste(const Tuning& tuning, std::size_t candidate,
                                      const WorkloadPlan& workload, const WorkloadPlan* as_typed = nullptr);

}  // namespace heapsoak::tune
