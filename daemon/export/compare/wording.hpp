#pragma once

#include "analysis/compare/result.hpp"
#include "export/wording.hpp"

// What a comparison's reports for people have in common.
namespace heapsoak::compare {

// A header, then rows. A column in which nothing is known is left out.
struct Sheet {
  wording::Table rows;
  std::string alignment;
};

// A row for each cell. With `bars`, one column is a bar chart in block characters.
Sheet times_sheet(const Table& table, bool bars);
// A row for each workload: its counts, their sizes, and the allocator's share.
Sheet counts_sheet(const Table& table);
// A row for each Wasm build, and a column for each native allocator. No rows unless the table has both.
Sheet crossings_sheet(const Table& table);
// A row for each allocator, and a sentence on what was timed.
Sheet command_sheet(const CommandTable& table);
std::string method_of(const CommandTable& table);
// What the crossings mean, or what they lack. Empty if there are none.
std::string crossings_caption(const Table& table);

// "12.3 ms", and "11.9 to 12.7" in the same unit.
std::string time_text(const std::optional<Estimate>& time);
std::string interval_text(const std::optional<Estimate>& time);
// "baseline", or a ratio or "no difference" with its interval.
std::string against_baseline(const Row& row);
// Why it is not recommended, or else its findings.
std::string remark_on(const Row& row);

// How many processes and calls the times come from, and whether results were checked.
std::string method_of(const Table& table);

// "budget: {...}", to paste into the workload.
std::string budget_line(const CountBudget& budget);
// Those of the baselines and of what is recommended, as YAML with comments. Empty if there are no counts.
std::string suggested_budgets(const Table& table);

}  // namespace heapsoak::compare
