#pragma once

#include "base/units.hpp"
#include "record/heap_profile.hpp"

namespace heapsoak {

// pprof's protocol buffer, in gzip. `taken_at` counts from 1970.
std::string render_pprof(const HeapProfile& profile, Duration taken_at);

// A line for each stack: its frames from the outermost, between semicolons, and then its bytes.
std::string render_folded(const HeapProfile& profile);

}  // namespace heapsoak
