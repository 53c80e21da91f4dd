#include "explain/runtime_profile.hpp"

#include <cstdlib>

#include "base/error.hpp"
#include "explain/jvm_profile.hpp"
#include "explain/script_profile.hpp"

namespace heapsoak::explain {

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

std::unique_ptr<RuntimeProfile> make_runtime_profile(std::string_view runtime, const fs::path& private_folder,
                                                     const fs::path& run_folder, Duration expected) {
  const fs::path profilers = private_folder / "profilers";
  return runtime == "jvm" ? make_jvm_profile(profilers, run_folder, expected)
                          : make_script_profile(runtime, profilers, run_folder, expected);
}

}  // namespace heapsoak::explain
