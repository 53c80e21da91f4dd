#include "base/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "base/secrets.hpp"
#include "base/text.hpp"

namespace heapsoak::log {
namespace {

std::function<void()>& line_hook() {
  static std::function<void()> hook;
  return hook;
}

void write(spdlog::level::level_enum level, std::string_view message) {
  static spdlog::logger logger = [] {
    spdlog::logger made("heapsoak", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern("%Y-%m-%d %H:%M:%S %l: %v");
    return made;
  }();
  make_room();
  logger.log(level, printable(mask_url_passwords(message)));
}

}  // namespace

void make_room() {
  if (line_hook()) line_hook()();
}

void info(std::string_view message) { write(spdlog::level::info, message); }
void warn(std::string_view message) { write(spdlog::level::warn, message); }
void before_each_line(std::function<void()> hook) { line_hook() = std::move(hook); }

}  // namespace heapsoak::log
