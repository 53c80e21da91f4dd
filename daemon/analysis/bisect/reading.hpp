#pragma once

#include "analysis/gate/profile.hpp"
#include "record/bisection.hpp"
#include "record/explanation.hpp"

// One fault's measure in any soak, whatever else that soak has found.
namespace heapsoak::bisect {

// All but the length of its steps. Nothing if the finding fails nothing, or is only an `error`.
std::optional<Fault> fault_behind(const Finding& finding, const CellResult& cell);
bool is_finding_of(const Fault& fault, const Finding& finding);
SiteKey key_of(const std::vector<std::string>& frames);

// An excess is over `good_end`.
Reading read_fault(const Fault& fault, const CellResult& cell, const CellResult& good_end);
bool is_in_script(const explain::Explanation& explanation);
// In place of the soak's own, which has a total and has ended at that age.
void take_sites(const explain::Explanation& explanation, const Fault& fault, std::int64_t age,
                Reading& reading);
// Nothing unless it has that regression.
std::optional<std::vector<CountSite>> count_sites_in(const CellResult& cell, const Fault& fault);
// Of those that have risen alone, so that a saving elsewhere hides nothing.
Reading reading_of(const std::vector<CountSite>& sites, const Fault& fault);
// Of a program, in the later half of its life.
std::optional<double> late_allocations_per_second(const CellResult& cell);
// It has hung, or has yet to begin its work.
bool is_idle(const CellResult& cell, const Fault& fault);
// A clause, if the soak cannot show that the commit is good. It was meant to have this length.
std::string trouble_in(const CellResult& cell, const Fault& fault, std::int64_t length);

// Nothing if it is not known.
std::optional<Level> growth_in(const TrendJudgement& trends, const Fault& fault, std::int64_t age);
std::optional<Level> excess_in(const gate::Profile& now, const gate::Profile& good_end, const Fault& fault);

}  // namespace heapsoak::bisect
