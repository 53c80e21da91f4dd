#pragma once

#include <string>
#include <string_view>

// Text that no tool's reader knows, on its way to being read as a plain table.
namespace heapsoak::series {

// Throws an Error for a log that would pass for a table, with the wrong numbers as its times or values.
void refuse_unknown_log(std::string_view text);

// For cells between blanks: with quotes round a date at the start of a line, if `date` wrote it in words.
std::string with_dates_quoted(std::string_view text);

}  // namespace heapsoak::series
