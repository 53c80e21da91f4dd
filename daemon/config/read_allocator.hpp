#pragma once

#include "config/plan.hpp"
#include "config/yaml/value.hpp"

namespace heapsoak {

// One item of `allocators`. Files are not looked at yet.
AllocatorPlan read_allocator(const Value& value);

// Finds the library of an allocator that is to run.
void resolve(AllocatorPlan& allocator);

// Shared with workloads.
std::string parse_name(std::string_view text);
std::string read_name(const Value& value);
Settings read_settings(const Value& value);
void require_file(const fs::path& file, const std::string& where);

}  // namespace heapsoak
