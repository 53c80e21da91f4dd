#include "runtimes/shared/runtime_profile.hpp"

#include <cstdlib>

namespace heapsoak::runtimes {

std::string put_before(const std::string& added, char separator, const std::string& variable,
                       const RuntimeProfile::Variables& own) {
  const char* inherited = std::getenv(variable.c_str());
  const std::string rest = own.contains(variable) ? own.at(variable) : inherited != nullptr ? inherited : "";
  return rest.empty() ? added : added + separator + rest;
}

}  // namespace heapsoak::runtimes
