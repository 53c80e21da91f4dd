// PHP's heap is told by its low point since the last look. In a server that is between two requests.
#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <string_view>
#include <utility>

#include "probe/moments/php_state.hpp"
#include "runtimes/inside/agent.hpp"

namespace heapsoak::probe::inside::php {
namespace {

constinit PhpState state;
std::int64_t (*usage)(int with_headroom);
std::int64_t (*peak_usage)(int with_headroom);
const char* (*setting)(const char* name, std::size_t length, int wants_original);
bool (*collects_cycles)();
int (**collect_cycles)();
std::uint32_t looks = UINT32_MAX;

RuntimeReport::Heap& heap() { return report().heaps.front(); }

std::int64_t memory_limit() {
  constexpr std::string_view name = "memory_limit";
  const char* text = setting(name.data(), name.size(), 0);
  char* unit = nullptr;
  const std::int64_t number = text != nullptr ? std::strtoll(text, &unit, 10) : 0;
  return number > 0
             ? number << 10 * (std::string_view("kmg").find(static_cast<char>(std::tolower(*unit))) + 1)
             : 0;
}

void tend(Moment moment) {
  if (moment == Moment::allocation || !state.is_up()) return;
  const bool is_new_look = std::exchange(looks, report().looks) != report().looks || !heap().has_told;
  if (is_new_look) heap().limit_bytes = memory_limit();
  heap().used_bytes = is_new_look ? usage(0) : std::min(heap().used_bytes.load(), usage(0));
  heap().committed_bytes = std::max(heap().committed_bytes.load(), peak_usage(1));
  heap().has_told = true;
  // Any other wait may be in the middle of a query, on a connection that a destructor then uses.
  if (moment != Moment::sleep || !is_asked_to_collect(heap()) || !state.runs_script()) return;
  answer_with(heap(), [] {
    if (collects_cycles()) (*collect_cycles)();
    heap().used_bytes = usage(0);
  });
}

bool bind() {
  return state.bind() && find(usage, "zend_memory_usage") && find(peak_usage, "zend_memory_peak_usage") &&
         find(setting, "zend_ini_string") && find(collects_cycles, "gc_enabled") &&
         find(collect_cycles, "gc_collect_cycles");
}

constinit Agent agent{bind, tend};
[[gnu::constructor]] void offer_agent() { offer(agent); }

}  // namespace
}  // namespace heapsoak::probe::inside::php
