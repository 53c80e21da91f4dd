#include "traffic/variables.hpp"

#include <cctype>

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

// Each start of the program has its own, and an old port may be a stranger's by then.
void mark_place(Recording& recording, const std::string& name, const std::string& value) {
  const std::size_t variable = recording.variables.size();
  recording.variables.push_back({.sort = Variable::Sort::place, .recorded = value, .prefix = name});
  for (std::size_t request = 0; request < recording.requests.size(); ++request) {
    for (std::size_t index = 0; const Part& part : recording.requests[request].parts) {
      const auto is_in_word = [&](std::size_t at) {
        return at < part.text.size() && std::isalnum(static_cast<unsigned char>(part.text[at])) != 0;
      };
      for (std::size_t at = 0; (at = part.text.find(value, at)) != std::string::npos; ++at) {
        // What stands before it may be a length, or an escaped colon.
        const bool follows_word = is_in_word(at - 1) && (at < 3 || part.text[at - 3] != '%');
        if ((!follows_word || part.role == Part::Role::turn) && !is_in_word(at + value.size()))
          mark_use(recording, {request, index, at, value}, variable);
      }
      ++index;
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
        if (!recording.variables[use.variable].is_given()) tie(request, use.variable);
      }
    }
  }
}

}  // namespace

void find_variables(Recording& recording, std::span<const std::string> replies, const Given& given) {
  mark_port(recording, given.port);
  for (const auto& [name, value] : given.places) mark_place(recording, name, value);
  find_carried_values(recording, replies);
  find_new_values(recording);
  tie_requests_to_variables(recording);
}

}  // namespace heapsoak::traffic
