#include "series/logs/formats.hpp"
#include "tabular/numbers.hpp"

namespace heapsoak::series {
namespace {

bool is_sample_of_mprof(std::string_view line, std::size_t) {
  const Words words = words_in(line);
  return words.size() == 3 && words[0] == "MEM" && looks_like_number(words[1]) && looks_like_number(words[2]);
}

// "MEM SIZE TIME", and with --multiprocess "CHLD NUMBER SIZE TIME".
void read_mprof(ToolLog& log) {
  log.set_unit("MEM", 1 << 20);
  std::string_view command;
  while (const auto line = log.next()) {
    const Words words = words_in(*line);
    if (words[0] == "CMDLINE") command = line->substr(words[0].size());
    if (words[0] == "CMDLINE" || words[0] == "FUNC") log.pass();
    const bool is_child = words.size() == 4 && words[0] == "CHLD";
    if (!is_child && (words.size() != 3 || words[0] != "MEM")) continue;
    log.set_stamp(std::string(words.back()));
    const std::string name = is_child ? "child-" + std::string(words[1]) : std::string(command);
    log.add({name, only_subject.id}, {{"MEM", words[words.size() - 2]}}, "MEM");
  }
}

}  // namespace

const LogFormat mprof_log{"mprof", is_sample_of_mprof, read_mprof};

}  // namespace heapsoak::series
