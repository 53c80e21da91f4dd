#pragma once

#include <cstdint>

#include "base/address_range.hpp"
#include "base/site_kind.hpp"
#include "probe/mapping_table.hpp"

namespace heapsoak::probe {

// Samples the stacks that make descriptors and mappings, as sampling.hpp does for blocks.

void note_opened(int descriptor);
// Call it before the descriptor is closed, since another thread may then get its number.
void note_closing(int descriptor);

// A MappingWitness. A mapping is known by its start, so one that is cut short there is forgotten.
void note_mapping(AddressRange range, std::optional<SiteKind> kind);

}  // namespace heapsoak::probe
