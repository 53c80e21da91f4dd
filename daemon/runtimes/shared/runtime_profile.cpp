#include "runtimes/shared/runtime_profile.hpp"

#include <cstdlib>

#include "base/error.hpp"

namespace heapsoak::runtimes {

ScratchFolder::ScratchFolder(const fs::path& parent) {
  std::string name = fs::absolute(parent) / "profile-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) fail_errno("cannot create {}", name);
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string put_before(const std::string& added, char separator, const std::string& variable,
                       const RuntimeProfile::Variables& own) {
  const char* inherited = std::getenv(variable.c_str());
  const std::string rest = own.contains(variable) ? own.at(variable) : inherited != nullptr ? inherited : "";
  return rest.empty() ? added : added + separator + rest;
}

}  // namespace heapsoak::runtimes
