#pragma once

#include "analysis/result.hpp"

namespace heapsoak {

// Unknown unless the cell's stacks are sampled.
std::optional<std::vector<Site>> growing_sites(const CellRecord& cell, SiteKind kind,
                                               const std::string& process);

// Gives each finding the sites that make what it is about.
void add_sites(CellResult& result);

}  // namespace heapsoak
