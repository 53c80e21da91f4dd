#pragma once

#include "config/pattern/compiled_pattern.hpp"
#include "config/yaml/value.hpp"

namespace heapsoak {

inline constexpr std::uint32_t most_pattern_threads = 1024;

// A workload's `pattern`, with the size tables that it names.
CompiledPattern read_pattern(const Value& value);

// Throws an Error if `threads` copies of the pattern cannot run within a run's limits.
void check_limits(const CompiledPattern& plan, std::uint32_t threads, std::uint64_t memory_limit,
                  Duration call_timeout);

// Why a young process would not do the same work as an old one; empty if it would.
std::string why_ages_differ(const pattern::Program& program);

}  // namespace heapsoak
