#pragma once

#include "record/run_record.hpp"

namespace heapsoak {

// The newer of two stored runs, with the older for its baseline and no other check. It runs nothing.
RunRecord diff_runs(const std::string& older, const std::string& newer);

}  // namespace heapsoak
