#include "config/pattern/read_sizes.hpp"

#include <algorithm>
#include <cctype>

#include "base/text.hpp"
#include "config/pattern/size_table.hpp"
#include "config/read_allocator.hpp"

namespace heapsoak {
namespace {

using pattern::SizeRange;
using pattern::WeightedRange;

// In prose, "32..96 KiB" means KiB at both ends. Here a bare number is always bytes.
void warn_of_shared_unit(const Value& place, std::string_view low, std::string_view high,
                         std::vector<std::string>& warnings) {
  const std::size_t unit_at = high.find_first_of("KkMGT");
  if (unit_at == std::string_view::npos || std::isdigit(static_cast<unsigned char>(low.back())) == 0) return;
  const double number = parse_number(low);
  if (number == 0 || number >= parse_number(high.substr(0, unit_at))) return;
  warnings.push_back(
      fmt::format("{0}: the range starts at {1} bytes; write {1}B..{2} if that is meant, or else {1}{3}..{2}",
                  place.where(), low, high, high.substr(unit_at)));
}

SizeRange read_range(const Value& place, std::string_view text, std::vector<std::string>& warnings) {
  const std::size_t dots = text.find("..");
  const std::string_view low = trim(text.substr(0, dots));
  const std::string_view high = dots == std::string_view::npos ? low : trim(text.substr(dots + 2));
  try {
    const bool has_other_joint = high.starts_with('.') || high.find("..") != std::string_view::npos ||
                                 high.find('-', 1) != std::string_view::npos;
    if (low.empty() || high.empty() || has_other_joint)
      fail("'{}' is neither a size, such as 64KiB, nor a range, such as 16..128", text);
    const SizeRange range{parse_block_size(low), parse_block_size(high)};
    if (range.least > range.most) fail("'{}' runs backwards; put the smaller size first", text);
    warn_of_shared_unit(place, low, high, warnings);
    return range;
  } catch (const Error& error) {
    place.reject(error.what());
  }
}

double parse_weight(std::string_view text) {
  const double weight = parse_number(text.ends_with('%') ? text.substr(0, text.size() - 1) : text);
  if (weight > 1e18) fail("'{}' is too large", text);
  return weight;
}

Sizes read_mix(const Value& mix, std::vector<std::string>& warnings) {
  Sizes sizes;
  for (const Value& entry : mix.entries())
    sizes.ranges.push_back({read_range(entry, entry.key(), warnings), entry.positive(parse_weight)});
  if (sizes.ranges.empty())
    mix.reject("it is empty; write sizes with their weights, as in {16..128: 9, 4KiB: 1}");
  return sizes;
}

void apply_cap(Sizes& sizes, std::uint64_t cap) {
  const auto above =
      std::ranges::find_if(sizes.ranges, [&](const WeightedRange& each) { return each.range.most > cap; });
  if (above == sizes.ranges.end()) return;
  const double mean_before = sizes.mean();
  const std::uint64_t largest = sizes.most();
  double capped = 0;
  double total = 0;
  for (const WeightedRange& each : sizes.ranges) {
    total += each.weight;
    if (each.range.most > cap) capped += each.weight;
  }
  sizes.ranges.erase(above, sizes.ranges.end());
  sizes.ranges.push_back({{cap, cap}, capped});
  sizes.note = fmt::format(
      "Its table's sizes, up to {}, are capped at {}. "
      "That cuts 1 request in {}, and the mean size from {} to {}.",
      format_bytes(static_cast<double>(largest)), format_bytes(static_cast<double>(cap)),
      format_number(total / capped), format_bytes(mean_before), format_bytes(sizes.mean()));
}

Sizes read_table(const Value& value, const Value& table, std::vector<std::string>& warnings) {
  const fs::path file = table.path();
  require_file(file, table.where() + ": table");
  std::optional<std::string> weight;
  if (const auto column = value.find("weight")) weight = column->text();
  Sizes sizes;
  try {
    sizes.ranges = read_size_table(read_file(file, most_size_table_bytes), weight);
  } catch (const Error& error) {
    table.reject(fmt::format("{}: {}", file.string(), error.what()));
  }
  const auto cap = value.find("cap");
  apply_cap(sizes, cap ? cap->positive(parse_block_size) : default_size_cap);
  if (!cap && !sizes.note.empty()) {
    warnings.push_back(fmt::format("{}: sizes above {} in this table are cut to that; set `cap` to choose",
                                   table.where(), format_bytes(default_size_cap)));
  }
  return sizes;
}

}  // namespace

std::uint64_t Sizes::least() const {
  return std::ranges::min(ranges, {}, [](const WeightedRange& each) { return each.range.least; }).range.least;
}

std::uint64_t Sizes::most() const {
  return std::ranges::max(ranges, {}, [](const WeightedRange& each) { return each.range.most; }).range.most;
}

double Sizes::mean() const {
  double bytes = 0;
  double weight = 0;
  for (const WeightedRange& each : ranges) {
    bytes += each.weight * static_cast<double>(each.range.least + each.range.most) / 2;
    weight += each.weight;
  }
  return bytes / weight;
}

std::uint64_t parse_block_size(std::string_view text) {
  const std::uint64_t size = parse_size(text);
  if (std::isdigit(static_cast<unsigned char>(trim(text).back())) != 0 &&
      parse_number(text) != static_cast<double>(size))
    fail("'{}' is not a whole number of bytes", text);
  if (size > largest_block) fail("'{}' is too large for one block; the limit is 1TiB", text);
  return size;
}

Sizes read_sizes(const Value& value, std::vector<std::string>& warnings) {
  if (value.is_list())
    value.reject("for a range write 16..128, and for a choice of sizes {mix: {16: 1, 128: 1}}");
  if (!value.is_map()) return {{{read_range(value, value.text(), warnings), 1}}};
  value.allow_only({"log", "mix", "table", "weight", "cap"});
  if (const auto table = value.find("table"); table && !value.find("log") && !value.find("mix"))
    return read_table(value, *table, warnings);
  const auto log = value.find("log");
  const auto mix = value.find("mix");
  if ((!log && !mix) || value.entries().size() > 1)
    value.reject("it needs one of `log`, `mix` and `table`, and only `table` takes `weight` and `cap`");
  if (mix) return read_mix(*mix, warnings);
  const SizeRange range = read_range(*log, log->text(), warnings);
  if (range.least == 0) log->reject("a log-uniform range cannot start at 0");
  return {pattern::log_uniform(range)};
}

}  // namespace heapsoak
