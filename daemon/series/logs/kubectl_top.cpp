#include <algorithm>

#include "base/text.hpp"
#include "series/logs/formats.hpp"

namespace heapsoak::series {
namespace {

bool is_count_in(std::string_view word, std::string_view unit) {
  return word.ends_with(unit) && is_digits(word.substr(0, word.size() - unit.size()));
}

bool is_size_of_kubectl(std::string_view word) {
  return is_count_in(word, "Mi") || is_count_in(word, "Ki") || is_count_in(word, "Gi");
}

// Where the figures begin: "3m 195Mi" for a pod or a container, and "3m 1% 195Mi 2%" for a node.
std::optional<std::size_t> place_of_cpu(const Words& words) {
  for (std::size_t i = 0; i + 1 < words.size(); ++i) {
    const std::size_t memory = i + (words[i + 1].ends_with('%') ? 2 : 1);
    if (is_count_in(words[i], "m") && memory < words.size() && is_size_of_kubectl(words[memory])) return i;
  }
  return std::nullopt;
}

bool is_line_of_kubectl(std::string_view line, std::size_t dates) {
  const Words words = words_in(line);
  if (std::ranges::count(words, "MEMORY(bytes)") > 0 && std::ranges::count(words, "CPU(cores)") > 0)
    return true;
  return dates > 0 && place_of_cpu(words).has_value() && !split_stamp(line).time;
}

// The names before the figures are those of a namespace, a pod and a container, or of some of them, or of a
// node.
void read_kubectl_top(ToolLog& log) {
  bool is_sum_next = false;
  while (log.next()) {
    const std::string_view line = log.after_stamp();
    const Words words = words_in(line);
    const std::optional<std::size_t> cpu = place_of_cpu(words);
    // A header, a node with no figures yet, or the row that --sum adds.
    if (!has_digit(line) || line.ends_with("<unknown>") || (cpu == 0 && is_sum_next)) {
      log.pass();
    } else if (cpu) {
      const std::string name = join({words.begin(), words.begin() + static_cast<std::ptrdiff_t>(*cpu)}, "/");
      const std::string cores = fmt::format("{}e-3", words[*cpu].substr(0, words[*cpu].size() - 1));
      const std::string_view memory = words[*cpu + (words[*cpu + 1].ends_with('%') ? 2 : 1)];
      log.add({name, name}, {{"CPU(cores)", cores}, {"MEMORY(bytes)", memory}}, "MEMORY(bytes)");
    } else if (std::ranges::any_of(words, is_size_of_kubectl)) {
      log.doubt();
    }
    is_sum_next = line.starts_with("____");
  }
}

}  // namespace

const LogFormat kubectl_top_log{"kubectl top", is_line_of_kubectl, read_kubectl_top};

}  // namespace heapsoak::series
