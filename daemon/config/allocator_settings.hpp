#pragma once

#include "allocators/known_allocator.hpp"
#include "config/workload_plan.hpp"

namespace heapsoak {

// An allocator's settings, within the variables of a process.

// True if the variable is for any known allocator.
bool is_allocator_setting(std::string_view variable);

// It refers to the plan.
SettingSyntax syntax_of(const AllocatorPlan& allocator, const KnownAllocator& kind);

struct GivenSetting {
  std::string name;  // as in SettingSyntax
  std::string value;
  std::string as_written;
};

// Of a name that a list repeats, only the last counts.
std::vector<GivenSetting> settings_in(const Settings& variables, const SettingSyntax& syntax);

// The variable that holds the setting.
std::string variable_for(std::string_view name, const SettingSyntax& syntax);

// Keeps the other settings in its variable.
void put_setting(Settings& variables, const SettingSyntax& syntax, std::string_view name,
                 std::string_view value);

// Whether the allocator's listing of its settings has this one, with this value.
bool is_in_force(const std::string& name, std::string_view value, const SettingSyntax& syntax,
                 std::string_view listing);

// What the allocator printed of its settings, in a process that had `variables`, shows these to be wrong.
// Each is a clause.
std::vector<std::string> faults_in(const Settings& variables, const KnownAllocator& allocator,
                                   std::string_view listing);

}  // namespace heapsoak
