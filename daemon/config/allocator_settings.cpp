#include "config/allocator_settings.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>

#include "allocators/list.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace heapsoak {
namespace {

std::string uppercase(std::string_view text) {
  std::string upper(text);
  for (char& letter : upper)
    letter = letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
  return upper;
}

bool is_among(std::string_view word, std::string_view words) {
  const std::vector<std::string> all = split(words, ' ');
  return std::ranges::find(all, word) != all.end();
}

std::string name_in_alias(std::string_view alias) {
  if (alias.ends_with('_')) alias.remove_suffix(1);
  return lowercase(alias.substr(alias.find('_') + 1));
}

// What a person means by "0x10", "on", "1M" or "64 KiB". Nothing for any other word.
std::optional<double> meaning_of(std::string_view value) {
  const std::string text = lowercase(trim(value));
  if (is_among(text, "true yes on")) return 1;
  if (is_among(text, "false no off")) return 0;
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  if (end == text.c_str()) return std::nullopt;
  const std::string_view unit = trim(end);
  if (unit.empty()) return number;
  const std::size_t power = std::string_view("kmg").find(unit.front());
  if (power == std::string_view::npos || (unit.size() > 1 && !is_among(unit.substr(1), "b ib")))
    return std::nullopt;
  return number * std::pow(1024.0, static_cast<double>(power + 1));
}

std::map<std::string, std::string> parse_listing(std::string_view listing, const SettingSyntax& syntax) {
  std::map<std::string, std::string> values;
  for (const std::string& line : split(listing, '\n')) {
    const std::size_t before = line.find(syntax.before_name);
    const std::size_t after = line.find(syntax.after_name, before);
    if (after == std::string::npos) continue;
    const std::size_t name = before + syntax.before_name.size();
    const std::size_t value = after + syntax.after_name.size();
    values[line.substr(name, after - name)] = trim(line.substr(value, line.find(" (", value) - value));
  }
  return values;
}

bool is_read_as_meant(const GivenSetting& given, double read) {
  const std::optional<double> meant = meaning_of(given.value);
  if (!meant) return given.value.empty() || given.value == "default";
  // mimalloc 2.0 lists sizes in KiB, and does not say so.
  const bool is_in_kibibytes = given.name == "reserve_os_memory" && *meant == read * kib;
  return *meant == read || is_in_kibibytes || (*meant < 0 && read > 1e18);
}

std::string why_unknown(const GivenSetting& given, const KnownAllocator& allocator,
                        const std::map<std::string, std::string>& listed) {
  std::vector<std::string> names;
  const SettingSyntax& syntax = allocator.syntax;
  const auto in_full = [&](const std::string& name) {
    return syntax.separator != 0 ? fmt::format("{}{}", syntax.prefix, name) : variable_for(name, syntax);
  };
  for (const auto& [name, value] : listed) {
    if (!name.starts_with("deprecated_")) names.push_back(in_full(name));
  }
  const std::string written = given.as_written.substr(0, given.as_written.find(syntax.assignment));
  return fmt::format("'{}' is not a setting of this version of {}, which ignores it; {}", written,
                     allocator.name, suggest(written, names));
}

}  // namespace

bool is_allocator_setting(std::string_view variable) {
  for (const KnownAllocator* known : known_allocators) {
    for (const std::string_view prefix : known->setting_prefixes) {
      if (!prefix.empty() && variable.starts_with(prefix)) return true;
    }
  }
  return false;
}

SettingSyntax syntax_of(const AllocatorPlan& allocator, const KnownAllocator& kind) {
  SettingSyntax syntax = kind.syntax;
  if (!allocator.setting_variable.empty()) syntax.variable = allocator.setting_variable;
  return syntax;
}

std::vector<GivenSetting> settings_in(const Settings& variables, const SettingSyntax& syntax) {
  std::vector<GivenSetting> given;
  for (const auto& [variable, text] : variables) {
    const std::string whole = fmt::format("{}={}", variable, text);
    if (is_among(variable, syntax.aliases)) given.push_back({name_in_alias(variable), text, whole});
    if (syntax.separator == 0 && !syntax.variable.empty() && variable.starts_with(syntax.variable))
      given.push_back({lowercase(variable.substr(syntax.variable.size())), text, whole});
    if (syntax.separator == 0 || variable != syntax.variable) continue;
    for (const std::string& item : split(text, syntax.separator)) {
      const std::size_t end = std::min(item.find(syntax.assignment), item.size());
      // The list may also have settings of other things, such as glibc.cpu.hwcaps.
      const bool is_of_others = item.starts_with(syntax.prefix.substr(0, syntax.prefix.find('.') + 1)) &&
                                !item.starts_with(syntax.prefix.substr(0, syntax.prefix.find('.') + 4));
      if (item.empty() || (!syntax.prefix.empty() && is_of_others)) continue;
      // Without its prefix it must match no name.
      const std::string name = item.starts_with(syntax.prefix)
                                   ? item.substr(syntax.prefix.size(), end - syntax.prefix.size())
                                   : "?" + item;
      std::erase_if(given, [&](const GivenSetting& earlier) { return earlier.name == name; });
      given.push_back({name, item.substr(std::min(end + 1, item.size())), item});
    }
  }
  return given;
}

std::string variable_for(std::string_view name, const SettingSyntax& syntax) {
  return fmt::format("{}{}", syntax.variable, syntax.separator != 0 ? "" : uppercase(name));
}

void put_setting(Settings& variables, const SettingSyntax& syntax, std::string_view name,
                 std::string_view value) {
  std::erase_if(variables, [&](const auto& each) {
    return is_among(each.first, syntax.aliases) && name_in_alias(each.first) == name;
  });
  std::string& text = variables[variable_for(name, syntax)];
  if (syntax.separator == 0) {
    text = value;
    return;
  }
  const std::string start = fmt::format("{}{}{}", syntax.prefix, name, syntax.assignment);
  std::vector<std::string> items = split(text, syntax.separator);
  std::erase_if(items, [&](const std::string& item) { return item.empty() || item.starts_with(start); });
  items.push_back(start + std::string(value));
  text = join(items, {&syntax.separator, 1});
}

bool is_in_force(const std::string& name, std::string_view value, const SettingSyntax& syntax,
                 std::string_view listing) {
  const std::map<std::string, std::string> listed = parse_listing(listing, syntax);
  return listed.contains(name) && meaning_of(listed.at(name)) == meaning_of(value);
}

std::vector<std::string> faults_in(const Settings& variables, const KnownAllocator& allocator,
                                   std::string_view listing) {
  const SettingSyntax& syntax = allocator.syntax;
  std::vector<std::string> faults;
  for (const std::string_view complaint : allocator.complaints) {
    if (const std::size_t at = listing.find(complaint); !complaint.empty() && at != std::string_view::npos)
      return {fmt::format("{} rejects its settings: {}", allocator.name,
                          listing.substr(at, listing.find('\n', at) - at))};
  }
  for (const auto& [variable, text] : variables) {
    if (is_among(variable + "_", syntax.aliases))
      faults.push_back(
          fmt::format("{} ignores '{}'; did you mean '{}_'?", allocator.name, variable, variable));
  }
  const std::map<std::string, std::string> listed = parse_listing(listing, syntax);
  if (listed.empty()) return faults;
  for (const GivenSetting& given : settings_in(variables, syntax)) {
    const std::string variable = variable_for(given.name, syntax);
    if (variable == syntax.listing_switch) continue;
    if (!listed.contains(given.name)) {
      // One that complains has accepted the name, and mimalloc mentions an old name that it still reads.
      if (allocator.complaints.front().empty() && !is_among(given.name, syntax.unlisted_names) &&
          listing.find(lowercase(variable) + '"') == std::string_view::npos)
        faults.push_back(why_unknown(given, allocator, listed));
      continue;
    }
    const std::optional<double> read = meaning_of(listed.at(given.name));
    const auto* bound = std::ranges::find(syntax.bounds, given.name, &SettingBound::name);
    if (read && !is_read_as_meant(given, *read)) {
      faults.push_back(fmt::format(
          "'{}' does not take effect as it is written: {} reads it as {}; give a plain number in its range",
          given.as_written, allocator.name, fmt::format("{:.15g}", *read)));
    } else if (bound != syntax.bounds.end() && read > bound->highest) {
      faults.push_back(fmt::format("{} ignores '{}', since the most is {:.0f}", allocator.name,
                                   given.as_written, bound->highest));
    }
  }
  return faults;
}

}  // namespace heapsoak
