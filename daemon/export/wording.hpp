#pragma once

#include "analysis/result.hpp"

// What the reports for people have in common.
namespace heapsoak::wording {

using Table = std::vector<std::vector<std::string>>;
using Facts = std::vector<std::pair<const char*, std::string>>;

// Unknown figures are "-".
std::string bytes(Figure figure);
std::string count(Figure figure);
std::string seconds(std::optional<double> figure);
std::string number(std::optional<double> figure);
std::string share(std::optional<double> figure);

// A name on one line.
std::string name(std::string_view text);
std::string cell_name(const CellResult& cell);

// "of 10 cells, 1 failed, 9 passed (in 58.2 s)"
std::string tally(const RunResult& result, bool live = false);
// The verdict and the tally.
std::string headline(const RunResult& result);

// "heapsoak tune"
std::string job_title(const RunRecord& run);
// An allocator has the same number, and so the same colour, all over a page.
std::size_t colour_of(const Plan& plan, const std::string& allocator);

// A finding's kind, and whether it is allowed.
std::string label(const Finding& finding);
// Those of all a cell's findings, between commas.
std::string labels(const CellResult& cell);
std::string site_amount(SiteKind kind, std::int64_t amount);

// Each distinct one once, after the cells that it is about. Notes begin with the run's warnings.
std::vector<std::string> doubts(const RunResult& result);
std::vector<std::string> warnings(const RunRecord& run);
std::vector<std::string> notes(const RunResult& result);

// The run, the machine, the allocators and each command, a line each.
std::vector<std::string> setting(const RunRecord& run);

}  // namespace heapsoak::wording
