#pragma once

// What `explain` asks of the library that fits a runtime's profiler to each process.
namespace heapsoak::profile_request {

inline constexpr const char* library_name = "libheapsoak-profile.so";
// Where processes write. A JVM that has got the options leaves an empty file there, named after its process.
inline constexpr const char* folder_variable = "HEAPSOAK_PROFILE_FOLDER";
// One to a line.
inline constexpr const char* jvm_options_variable = "HEAPSOAK_JVM_OPTIONS";
// The part of NODE_OPTIONS that is heapsoak's.
inline constexpr const char* node_options_variable = "HEAPSOAK_NODE_OPTIONS";
// In the folder, once a process was left without the profiler for Node's permission model.
inline constexpr const char* node_permission_mark = "node-permission";

}  // namespace heapsoak::profile_request
