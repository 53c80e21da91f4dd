#include "base/text.hpp"
#include "series/logs/formats.hpp"

namespace heapsoak::series {
namespace {

constexpr std::string_view key_of_resident = "VmRSS:";

bool has_vmrss(std::string_view line) {
  return line.find(key_of_resident) != std::string_view::npos && line.ends_with(" kB");
}

// Lines of /proc/PID/status, with the time before each on the same line or on an earlier one.
void read_vmrss(ToolLog& log) {
  std::string time;
  std::string_view name;
  std::string_view id;
  log.set_unit("VmRSS", 1024);
  while (const auto line = log.lines.next()) {
    const std::size_t key = line->find(key_of_resident);
    std::string_view before = line->substr(0, key);
    // grep names the file if it has several.
    const std::size_t file = before.find("/proc/");
    if (file != std::string_view::npos) id = before.substr(file + 6, before.find('/', file + 6) - file - 6);
    before = before.substr(0, file);
    if (const auto moment = time_on_line(before.substr(0, before.find_last_not_of(" \t,;:") + 1)))
      time = *moment;
    if (line->starts_with("Name:")) name = trim(line->substr(5));
    if (line->starts_with("Pid:")) id = trim(line->substr(4));
    if (key == std::string_view::npos) continue;
    const std::size_t size =
        std::min(line->find_first_not_of(" \t,;", key + key_of_resident.size()), line->size());
    if (const Words rest = words_in(line->substr(size)); !rest.empty())
      log.add(time, name.empty() ? id : name, id, {{"VmRSS", rest.front()}}, "VmRSS");
  }
}

}  // namespace

const LogFormat vmrss_log{"VmRSS", has_vmrss, read_vmrss};

}  // namespace heapsoak::series
