#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>

// {port}, {port.NAME} and {dir}. Here each goes by what stands between its braces. After a dollar sign such a
// text is a shell's, and after a backslash it stands for itself.
namespace heapsoak {

using Placeholders = std::set<std::string>;

inline constexpr const char* port_placeholder = "port";
inline constexpr const char* dir_placeholder = "dir";

inline std::string port_placeholder_of(const std::string& name) { return "port." + name; }
inline bool names_port(std::string_view placeholder) { return placeholder.starts_with(port_placeholder); }

Placeholders placeholders_in(std::string_view text);

// True for "{port}" and "{port.NAME}", with nothing around them.
bool is_port_placeholder(std::string_view text);

std::string fill_placeholders(std::string_view text,
                              const std::function<std::string(const std::string&)>& value_of);

// Throws an Error that starts with `where` if the text has what was most likely meant to be one. `names` are
// those of the workload's services and ports.
void refuse_lookalikes(std::string_view text, const std::set<std::string>& names, const std::string& where);

}  // namespace heapsoak
