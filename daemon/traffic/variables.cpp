#include "traffic/variables.hpp"

#include "traffic/slots.hpp"

namespace heapsoak::traffic {
namespace {

void mark_port(Recording& recording, int port) {
  const std::string number = std::to_string(port);
  recording.variables.push_back({Variable::Sort::port, number});
  for (Request& request : recording.requests) {
    for (Part& part : request.parts) {
      if (part.role != Part::Role::header && part.role != Part::Role::turn) continue;
      const std::size_t colon = part.text.find(':' + number);
      if (colon != std::string::npos) part.uses.push_back({colon + 1, number.size(), 0});
    }
  }
}

void tie_requests_to_variables(Recording& recording) {
  const auto tie = [&](std::size_t request, std::size_t variable) {
    std::vector<std::size_t>& requests = recording.variables[variable].requests;
    if (!requests.empty() && requests.back() == request) return;
    requests.push_back(request);
    recording.requests[request].variables.push_back(variable);
  };
  for (std::size_t variable = 0; variable < recording.variables.size(); ++variable) {
    if (recording.variables[variable].sort == Variable::Sort::carried)
      tie(recording.variables[variable].producer, variable);
  }
  for (std::size_t request = 0; request < recording.requests.size(); ++request) {
    for (const Part& part : recording.requests[request].parts) {
      for (const Part::Use& use : part.uses) {
        if (recording.variables[use.variable].sort != Variable::Sort::port) tie(request, use.variable);
      }
    }
  }
}

}  // namespace

void find_variables(Recording& recording, std::span<const std::string> replies, int port) {
  mark_port(recording, port);
  find_carried_values(recording, replies);
  find_new_values(recording);
  tie_requests_to_variables(recording);
}

}  // namespace heapsoak::traffic
