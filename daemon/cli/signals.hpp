#pragma once

#include "supervisor/process/job_requests.hpp"

namespace heapsoak::cli {

// From now on SIGHUP is a request to reload, even under nohup.
void reload_at_hang_up();

// From now on SIGINT, SIGTERM and any other SIGHUP are requests to stop.
const JobRequests& requests_from_signals();

}  // namespace heapsoak::cli
