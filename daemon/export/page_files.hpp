#pragma once

#include <string_view>

// The files of page/ and the chart library, which cmake/embed.cmake builds into the program.
namespace heapsoak::page_files {

extern const std::string_view html_template;
extern const std::string_view style;
extern const std::string_view chart_library;
extern const std::string_view script;

}  // namespace heapsoak::page_files
