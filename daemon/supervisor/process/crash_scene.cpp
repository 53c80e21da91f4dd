#include "supervisor/process/crash_scene.hpp"

#include <charconv>
#include <sstream>

#include "sites/code_names.hpp"

namespace heapsoak {
namespace {

std::string bytes_of_hex(std::string_view digits) {
  std::string bytes;
  for (; digits.size() >= 2; digits.remove_prefix(2)) {
    unsigned byte = 0;
    std::from_chars(digits.data(), digits.data() + 2, byte, 16);
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

}  // namespace

CrashScene read_crash_report(const std::string& text, const ModulePaths& module) {
  CrashScene scene;
  std::istringstream words(text);
  words >> scene.signal >> scene.call >> std::hex;
  std::map<std::pair<std::string, std::string>, CodeNames> files;
  std::uint64_t address = 0;
  for (std::string build_id, library;
       words >> address >> build_id && std::getline(words >> std::ws, library);) {
    const bool is_module = !module.named.empty() && is_descriptor_path(library);
    const fs::path file = is_module ? module.loaded : fs::path(library);
    const fs::path shown = is_module ? module.named : file;
    CodeNames& names =
        files.try_emplace({library, build_id}, file, shown, bytes_of_hex(build_id)).first->second;
    for (const NamedFrame& frame : names.at(address)) scene.stack.push_back(frame.text);
  }
  return scene;
}

}  // namespace heapsoak
