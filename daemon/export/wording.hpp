#pragma once

#include "analysis/result.hpp"

// What the reports for people have in common. Each escapes it in its own way.
namespace heapsoak::wording {

using Table = std::vector<std::vector<std::string>>;
using Facts = std::vector<std::pair<const char*, std::string>>;

// Unknown figures are "-".
std::string bytes(Figure figure);
std::string count(Figure figure);
std::string seconds(std::optional<double> figure);
std::string number(std::optional<double> figure);
std::string share(std::optional<double> figure);

// A paragraph as lines for a terminal. Those after the first are indented by two.
std::string wrapped(const std::string& paragraph);
// A name on one line.
std::string name(std::string_view text);
std::string cell_name(const CellResult& cell);

// "of 10 cells, 1 failed, 9 passed (in 58.2 s)"
std::string tally(const RunResult& result, bool live = false);
// The verdict and the tally.
std::string headline(const RunResult& result);

// A header and a row for each cell.
Table overview(const RunResult& result);
std::string overview_alignment(const RunResult& result);

// A finding's kind, and whether it is allowed.
std::string label(const Finding& finding);
// Those of all a cell's findings, between commas.
std::string labels(const CellResult& cell);
// Who is not affected, and what to try.
std::vector<std::string> follow_up(const Finding& finding, const CellResult& cell);

// The first frames of a stack, as indented lines.
std::vector<std::string> frame_lines(const std::vector<std::string>& frames, std::size_t most);
// The first few sites of a finding, under a heading, as plain lines. Nothing if it has none.
std::vector<std::string> site_lines(const Finding& finding);
// "grew by 1.20 MiB, to 2.40 MiB"
std::string site_growth(const Site& site);
std::string site_amount(SiteKind kind, std::int64_t amount);
// "live bytes", or what else the sites of one finding make.
std::string_view what_sites_make(const std::vector<Site>& sites);
std::string site_count(const CountSite& site, bool of_live_blocks);

// Each distinct one once, after the cells that it is about. Notes begin with the run's warnings.
std::vector<std::string> doubts(const RunResult& result);
std::vector<std::string> warnings(const RunRecord& run);
std::vector<std::string> notes(const RunResult& result);
// Doubts, then notes.
std::vector<std::string> remarks(const RunResult& result);

// The run, the machine, the allocators and each command, a line each.
std::vector<std::string> setting(const RunRecord& run);

}  // namespace heapsoak::wording
