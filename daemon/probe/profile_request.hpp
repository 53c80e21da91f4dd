#pragma once

// What `explain` asks of the library that fits a runtime's profiler to each process.
namespace heapsoak::profile_request {

inline constexpr const char* library_name = "libheapsoak-profile.so";
// Where processes write. A JVM that has got the options leaves an empty file there, named after its process.
inline constexpr const char* folder_variable = "HEAPSOAK_PROFILE_FOLDER";
// The seconds between two profiles.
inline constexpr const char* interval_variable = "HEAPSOAK_PROFILE_EVERY";
// One to a line.
inline constexpr const char* jvm_options_variable = "HEAPSOAK_JVM_OPTIONS";
// The part of NODE_OPTIONS that is heapsoak's.
inline constexpr const char* node_options_variable = "HEAPSOAK_NODE_OPTIONS";
// The script that walks a PHP process's heap.
inline constexpr const char* php_script_variable = "HEAPSOAK_PHP_SCRIPT";
// In the folder, once a process was left without the profiler, which it could not have taken.
inline constexpr const char* refusal_mark = "refused";

}  // namespace heapsoak::profile_request
