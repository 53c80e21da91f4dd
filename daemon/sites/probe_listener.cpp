#include "sites/probe_listener.hpp"

#include <fmt/core.h>

namespace heapsoak {

std::string ProbeListener::request(probe::Purpose purpose, ClockKind clock) const {
  return fmt::format("{}{}{}", static_cast<char>(purpose), clock == ClockKind::cycle_counter ? 'c' : 'm',
                     mailbox_.token());
}

std::vector<ProbedProcess> ProbeListener::take_arrivals() {
  std::vector<ProbedProcess> arrivals;
  for (const HandedPages& pages : mailbox_.take(PROT_READ | PROT_WRITE)) {
    if (pages.bytes == sizeof(probe::Region))
      arrivals.push_back({pages.pid, std::static_pointer_cast<const probe::Region>(pages.address)});
  }
  return arrivals;
}

}  // namespace heapsoak
