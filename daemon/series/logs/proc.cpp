#include "base/text.hpp"
#include "series/logs/formats.hpp"

namespace heapsoak::series {
namespace {

constexpr std::string_view key_of_resident = "VmRSS:";

bool has_vmrss(std::string_view line, std::size_t) {
  return line.find(key_of_resident) != std::string_view::npos && line.ends_with(" kB");
}

bool is_line_of_meminfo(std::string_view line, std::size_t) {
  return (line.starts_with("MemAvailable:") || line.starts_with("MemFree:") ||
          line.starts_with("MemTotal:")) &&
         line.ends_with(" kB");
}

// Lines of /proc/PID/status, with the time before each on the same line or on an earlier one.
void read_vmrss(ToolLog& log) {
  std::string_view name;
  std::string_view id;
  log.set_unit("VmRSS", 1024);
  while (log.next()) {
    std::string_view line = log.after_stamp();
    // grep names the file if it has several.
    if (const std::size_t file = line.find("/status:");
        line.starts_with("/proc/") && file != std::string_view::npos) {
      id = line.substr(6, file - 6);
      line.remove_prefix(file + 8);
    }
    if (line.starts_with("Name:")) name = trim(line.substr(5, line.find(" Umask:") - 5));
    if (line.starts_with("Pid:")) id = trim(line.substr(4));
    const std::size_t key = line.find(key_of_resident);
    if (key == std::string_view::npos) {
      if (line.find(':') < line.find_first_of(" \t")) log.pass();
      continue;
    }
    const std::string_view label = trim(line.substr(0, key));
    const bool is_labelled = !label.empty() && label.find_first_of(" \t") == std::string_view::npos;
    const std::size_t size =
        std::min(line.find_first_not_of(" \t,;", key + key_of_resident.size()), line.size());
    if (const Words rest = words_in(line.substr(size)); !rest.empty())
      log.add({is_labelled ? label : name.empty() ? id : name, id}, {{"VmRSS", rest.front()}}, "VmRSS");
  }
}

// A look begins with whichever of its lines the log has first.
void read_meminfo(ToolLog& log) {
  constexpr std::string_view judged =
      "MemTotal MemFree MemAvailable Buffers Cached SReclaimable SwapTotal SwapFree";
  std::string_view first_key;
  while (log.next()) {
    const std::string_view line = log.after_stamp();
    const Words words = words_in(line);
    if (line.starts_with("HugePages_")) log.pass();
    Cells cells;
    for (std::size_t i = 0; i + 2 < words.size() && words[i].ends_with(':') && words[i + 2] == "kB"; i += 3) {
      cells.emplace_back(words[i].substr(0, words[i].size() - 1), words[i + 1]);
      log.set_unit(cells.back().first, 1024);
    }
    if (cells.empty()) continue;
    if (first_key.empty() && is_line_of_meminfo(line, 1)) first_key = cells[0].first;
    cells[0].first == first_key ? log.add(only_subject, cells, judged) : log.add_to_last_row(cells, judged);
  }
}

}  // namespace

const LogFormat vmrss_log{"VmRSS", has_vmrss, read_vmrss};
const LogFormat meminfo_log{"/proc/meminfo", is_line_of_meminfo, read_meminfo, true};

}  // namespace heapsoak::series
