#include "series/machine.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "base/text.hpp"

namespace heapsoak::series {
namespace {

enum class Part { total, used, free, available, cache, moved_by_cache, swap_used, swap_total, swap_free };

constexpr std::array<std::pair<Part, std::string_view>, 9> names_of_parts{{
    {Part::total, "total"},
    {Part::used, "used"},
    {Part::free, "free"},
    {Part::available, "available avail"},
    {Part::cache, "buff buffer buffers cache cach cached buffcache bufferscache pagecache sreclaimable"},
    {Part::moved_by_cache, "active inact inactive activefile inactivefile dirty"},
    {Part::swap_used, "swpd swapused swpused usedswap"},
    {Part::swap_total, "swaptotal totalswap"},
    {Part::swap_free, "swapfree swpfree freeswap"},
}};

// "kbmemfree", "MemFree (kB)" and "node_memory_MemFree_bytes" all name what is free.
std::optional<Part> part_named(const std::string& name) {
  if (name.find('%') != std::string::npos) return std::nullopt;
  std::string stem = join(words_of(name.substr(0, name.find('{'))), "");
  for (const std::string_view prefix : {"node", "host", "system", "sys", "kb", "memory", "mem", "ram"}) {
    if (stem.starts_with(prefix)) stem.erase(0, prefix.size());
  }
  for (const std::string_view suffix :
       {"bytes", "kib", "mib", "gib", "kb", "mb", "gb", "memory", "mem", "ram"}) {
    if (stem.ends_with(suffix)) stem.erase(stem.size() - suffix.size());
  }
  for (const auto& [part, names] : names_of_parts) {
    if (is_one_of(stem, names)) return part;
  }
  return std::nullopt;
}

using Parts = std::map<Part, std::vector<std::size_t>>;

// Only sizes can be added to sizes, and bare numbers to bare numbers.
Parts parts_among(const Table& table, const std::vector<std::size_t>& numbers, const CsvOptions& options) {
  std::array<Parts, 2> by_unit;
  for (const std::size_t column : numbers) {
    const std::optional<Part> part = part_named(table.columns()[column].name);
    if (!part) continue;
    bool is_size = bytes_in_unit_of(table.columns()[column].name, options).has_value();
    for (std::size_t row = 0; row < std::min<std::size_t>(table.size(), 20) && !is_size; ++row) {
      const std::string_view cell = table.cell(row, column);
      is_size = looks_like_number(cell) && cell.find_first_of("BKMGTi") != std::string_view::npos;
    }
    by_unit.at(is_size ? 1 : 0)[*part].push_back(column);
  }
  return by_unit[by_unit[1].size() >= by_unit[0].size() ? 1 : 0];
}

}  // namespace

std::optional<MachineColumns> find_machine_columns(const Table& table,
                                                   const std::vector<std::size_t>& numbers,
                                                   const CsvOptions& options) {
  Parts parts = parts_among(table, numbers, options);
  const auto has = [&](Part part) {
    return part == Part::cache ? !parts[part].empty() : parts[part].size() == 1;
  };
  const auto append = [&](std::vector<std::size_t>& columns, std::initializer_list<Part> chosen) {
    for (const Part part : chosen) columns.insert(columns.end(), parts[part].begin(), parts[part].end());
  };
  MachineColumns machine;
  if (has(Part::available) && (has(Part::total) || has(Part::free) || has(Part::cache))) {
    append(machine.subtracted, {Part::available});
  } else if (has(Part::free) && has(Part::cache)) {
    append(machine.subtracted, {Part::free, Part::cache});
  } else if (!has(Part::used) || !has(Part::swap_used) || has(Part::cache)) {
    return std::nullopt;
  }
  const Part whole = machine.subtracted.empty() ? Part::used : Part::total;
  machine.has_total = has(whole);
  if (machine.has_total) append(machine.added, {whole});
  if (has(Part::swap_used)) {
    append(machine.added, {Part::swap_used});
  } else if (has(Part::swap_total) && has(Part::swap_free)) {
    append(machine.added, {Part::swap_total});
    append(machine.subtracted, {Part::swap_free});
  }
  machine.replaced = machine.added;
  machine.replaced.insert(machine.replaced.end(), machine.subtracted.begin(), machine.subtracted.end());
  append(machine.replaced, {Part::free, Part::cache});
  // Some tools count the page cache as used.
  if (has(Part::cache)) append(machine.replaced, {Part::used, Part::moved_by_cache});
  return machine;
}

std::vector<Quantity> read_memory_in_use(const Table& table, const MachineColumns& columns,
                                         const std::vector<double>& times, const CsvOptions& options) {
  std::vector<Quantity> sums(table.size());
  for (const auto& [terms, sign] : {std::pair{&columns.added, 1.0}, {&columns.subtracted, -1.0}}) {
    for (const std::size_t column : *terms) {
      const std::vector<Quantity> values = read_values(table, column, times, options);
      for (std::size_t row = 0; row < sums.size(); ++row) {
        sums[row].value += sign * values[row].value;
        if (values[row].unit != ValueUnit::none) sums[row].unit = values[row].unit;
      }
    }
  }
  return sums;
}

std::string formula_of(const Table& table, const MachineColumns& columns) {
  std::string formula = columns.has_total ? "" : "a constant";
  for (const std::size_t column : columns.added)
    formula += (formula.empty() ? "" : " + ") + table.columns()[column].name;
  for (const std::size_t column : columns.subtracted) formula += " - " + table.columns()[column].name;
  return formula;
}

}  // namespace heapsoak::series
