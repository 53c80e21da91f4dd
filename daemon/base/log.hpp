#pragma once

#include <functional>
#include <string_view>

// Lines for standard error.
namespace heapsoak::log {

void info(std::string_view message);
void warn(std::string_view message);

// For other output. It does what is done before a line.
void make_room();

// Called before each line, so that a live display can clear itself. An empty function removes it.
void before_each_line(std::function<void()> hook);

}  // namespace heapsoak::log
