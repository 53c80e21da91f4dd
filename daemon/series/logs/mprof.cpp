#include "series/logs/formats.hpp"
#include "tabular/numbers.hpp"

namespace heapsoak::series {
namespace {

bool is_sample_of_mprof(std::string_view line) {
  const Words words = words_in(line);
  return words.size() == 3 && words[0] == "MEM" && looks_like_number(words[1]) && looks_like_number(words[2]);
}

// "MEM SIZE TIME", and with --multiprocess "CHLD NUMBER SIZE TIME".
void read_mprof(ToolLog& log) {
  log.set_unit("MEM", 1 << 20);
  std::string_view command;
  while (const auto line = log.lines.next()) {
    const Words words = words_in(*line);
    if (line->starts_with("CMDLINE ")) command = line->substr(words[0].size());
    if (words.size() == 3 && words[0] == "MEM") log.add(words[2], command, "", {{"MEM", words[1]}}, "MEM");
    if (words.size() == 4 && words[0] == "CHLD")
      log.add(words[3], "child-" + std::string(words[1]), "", {{"MEM", words[2]}}, "MEM");
  }
}

}  // namespace

const LogFormat mprof_log{"mprof", is_sample_of_mprof, read_mprof};

}  // namespace heapsoak::series
