#include <algorithm>
#include <chrono>
#include <map>
#include <nlohmann/json.hpp>

#include "analysis/trend/forecast.hpp"
#include "base/files.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "cli/command.hpp"
#include "series/csv.hpp"
#include "series/prometheus.hpp"
#include "series/spare.hpp"
#include "tabular/table_file.hpp"

namespace heapsoak::cli {
namespace {

using series::Series;

constexpr double hour = 3600;

struct Judged {
  const Series* series;
  TrendResult result;
  std::optional<Estimate> forecast;
};

double seconds_of_forecast(const Series& series) {
  return forecast_factor * (series.points.back().time - series.points.front().time);
}

std::optional<Estimate> forecast_of(const Series& series) {
  const std::optional<Forecast> forecast = Forecast::of(series.points);
  if (!forecast) return std::nullopt;
  const Estimate later = forecast->at(series.points.front().time + seconds_of_forecast(series));
  // A size or a count that falls stops at nothing.
  const double least = std::ranges::min(series.points, {}, &Point::value).value < 0 ? -HUGE_VAL : 0;
  return Estimate{std::max(later.likely, least), std::max(later.low, least), std::max(later.high, least)};
}

// A parser for a flag that takes one of a few words.
template <typename Value>
auto one_of(std::vector<std::pair<std::string, Value>> choices) {
  return [choices = std::move(choices)](const std::string& word) {
    std::vector<std::string> known;
    for (const auto& [name, value] : choices) {
      if (name == word) return value;
      known.push_back("'" + name + "'");
    }
    fail("'{}' is not one of {}", word, join(known, ", "));
  };
}

char parse_delimiter(const std::string& text) {
  if (text == "tab" || text == "\\t") return '\t';
  if (text == "space") return ' ';
  if (text.size() != 1 || text == "\"") fail("'{}' is not one character, 'tab' or 'space'", text);
  return text.front();
}

double parse_positive_seconds(const std::string& text) {
  const double seconds = to_seconds(parse_duration(text));
  if (seconds < 1e-3) fail("'{}' is under a millisecond", text);
  return seconds;
}

double parse_instant(const std::string& text) {
  if (text.find_first_not_of("0123456789.") == std::string::npos) {
    const double seconds = parse_number(text);
    if (seconds < 1e11) return seconds;
  } else if (const auto moment = series::scan_moment(text);
             moment && moment->has_date && !moment->order_unknown) {
    if (const auto seconds = series::epoch_seconds(*moment, series::DateOrder::day_first)) return *seconds;
  }
  fail("'{}' is neither a time such as 2024-01-31T23:59:59Z nor seconds since 1970", text);
}

void reject_flags(const Arguments& arguments, std::initializer_list<const char*> flags,
                  std::string_view prepared) {
  for (const char* flag : flags) {
    if (arguments.has(flag)) fail("{} applies only to {}", flag, prepared);
  }
}

series::Reading from_file(const Arguments& arguments) {
  reject_flags(arguments, {"--query", "--range", "--start", "--end", "--step", "--header", "--timeout"},
               "--prometheus");
  series::CsvOptions options{.time = arguments.text("--time"), .values = arguments.all("--value")};
  if (arguments.has("--group")) {
    options.groups = arguments.all("--group");
    std::erase(*options.groups, "none");
  }
  options.encoding = arguments.text("--encoding").value_or(options.encoding);
  options.delimiter = arguments.parsed("--delimiter", parse_delimiter);
  options.decimal_mark =
      arguments.parsed("--decimal", one_of<char>({{"point", '.'}, {"comma", ','}, {".", '.'}, {",", ','}}));
  options.date_order =
      arguments.parsed("--date-order", one_of<series::DateOrder>({{"dmy", series::DateOrder::day_first},
                                                                  {"mdy", series::DateOrder::month_first}}));
  options.time_unit = arguments.parsed(
      "--time-unit",
      one_of<double>(
          {{"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"h", hour}, {"d", 24 * hour}}));
  const std::string path = *arguments.text("FILE");
  std::string bytes = read_table_file(path == "-" ? "/dev/stdin" : path);
  try {
    return series::read_csv(std::move(bytes), options);
  } catch (const Error& error) {
    fail("{}: {}", path == "-" ? "standard input" : path, error.what());
  }
}

series::Reading from_prometheus(const Arguments& arguments) {
  reject_flags(arguments,
               {"--time", "--value", "--group", "--delimiter", "--decimal", "--date-order", "--time-unit",
                "--encoding"},
               "a file");
  if (!arguments.has("--query")) fail("--prometheus needs --query, such as process_resident_memory_bytes");
  if (arguments.has("--start") && arguments.has("--range")) fail("give --start or --range, not both");
  series::RangeQuery query{.url = *arguments.text("--prometheus"), .query = *arguments.text("--query")};
  const double now = to_seconds(std::chrono::system_clock::now().time_since_epoch());
  query.end = arguments.parsed("--end", parse_instant).value_or(now);
  const double range = arguments.parsed("--range", parse_positive_seconds).value_or(24 * hour);
  query.start = arguments.parsed("--start", parse_instant).value_or(query.end - range);
  query.step = arguments.parsed("--step", parse_positive_seconds);
  query.headers = arguments.all("--header");
  query.timeout = arguments.parsed("--timeout", parse_duration).value_or(query.timeout);
  return series::read_prometheus(query);
}

TrendOptions trend_options(const Arguments& arguments) {
  // A collector empties its heap more often than that.
  TrendOptions options{.shortest_life = 600};
  options.min_growth = arguments.parsed("--min-growth", parse_percentage).value_or(options.min_growth);
  return options;
}

// One with a unit is for the series that are in that. A bare one is in each column's own.
double least_growth_of(const Series& series, const Quantity& amount) {
  if (amount.unit == ValueUnit::none) return amount.value * series.written_unit;
  return amount.unit == series.unit ? amount.value : 0;
}

Quantity parse_amount(const std::string& text) {
  if (text.ends_with('B')) return {static_cast<double>(parse_size(text)), ValueUnit::bytes};
  const std::optional<Quantity> amount = read_quantity(text, '.');
  return amount && amount->unit != ValueUnit::none && amount->value >= 0 ? *amount
                                                                         : Quantity{parse_number(text)};
}

const char* unit_name(ValueUnit unit) { return unit == ValueUnit::bytes ? "bytes" : "seconds"; }

void print_json(const std::vector<Judged>& all) {
  using Json = nlohmann::ordered_json;
  const auto scaled = [](std::optional<double> value, double factor) {
    return value ? Json(*value * factor + 0.0) : Json();
  };
  Json list = Json::array();
  for (const auto& [series, result, forecast] : all) {
    list.push_back({{"name", printable(series->name)},
                    {"trend", trend_name(result.trend)},
                    {"slope_per_hour", scaled(result.slope, hour)},
                    {"slope_low", scaled(result.slope_low, hour)},
                    {"slope_high", scaled(result.slope_high, hour)},
                    {"unit", series->unit == ValueUnit::none ? Json() : Json(unit_name(series->unit))},
                    {"samples", series->points.size()},
                    {"more_seconds_needed", scaled(result.more_time_needed, 1)},
                    {"reason", result.reason},
                    {"forecast", forecast ? Json{{"seconds", seconds_of_forecast(*series)},
                                                 {"likely", forecast->likely},
                                                 {"low", forecast->low},
                                                 {"high", forecast->high}}
                                          : Json()}});
  }
  fmt::print("{}\n", Json{{"series", list}}.dump(2));
}

std::string format_value(double value, ValueUnit unit) {
  if (value == 0) return "0";
  if (value < 0) return "-" + format_value(-value, unit);
  if (unit == ValueUnit::none) return format_number(value);
  return unit == ValueUnit::bytes ? format_bytes(value) : format_seconds(value);
}

std::vector<std::string> table_row(const Series& series, const TrendResult& result,
                                   const std::optional<Estimate>& forecast) {
  const auto per_hour = [&](double slope) {
    return (slope > 0 ? "+" : "") + format_value(slope * hour, series.unit);
  };
  std::string why = result.reason;
  if (result.more_time_needed) why += "; needs about " + format_seconds(*result.more_time_needed) + " more";
  if (forecast && result.trend == Trend::rising) {
    why +=
        fmt::format("; likely {} ({} to {}) at {} from its start",
                    format_value(forecast->likely, series.unit), format_value(forecast->low, series.unit),
                    format_value(forecast->high, series.unit), format_seconds(seconds_of_forecast(series)));
  }
  std::string name = series.name;
  std::ranges::replace_if(
      name, [](char letter) { return letter == '\n' || letter == '\r' || letter == '\t'; }, ' ');
  return {printable(name),
          std::string(trend_name(result.trend)),
          series.points.empty() ? "-" : format_value(series.points.back().value, series.unit),
          result.slope ? per_hour(*result.slope) : "-",
          result.slope ? per_hour(*result.slope_low) + " to " + per_hour(*result.slope_high) : "-",
          why};
}

// What matters most comes last, where a long table leaves it on the screen.
void print_table(std::vector<Judged> all) {
  const std::vector order{Trend::inconclusive, Trend::steady, Trend::falling, Trend::rising};
  std::ranges::stable_sort(all, {},
                           [&](const Judged& each) { return std::ranges::find(order, each.result.trend); });
  std::vector<std::vector<std::string>> rows{{"series", "trend", "last", "per hour", "95% interval", "why"}};
  std::map<Trend, std::size_t> counts;
  for (const Judged& each : all) {
    rows.push_back(table_row(*each.series, each.result, each.forecast));
    ++counts[each.result.trend];
  }
  fmt::print("{}", format_table(rows, "llrrrl"));
  if (all.size() == 1) return;
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [trend, count] : counts) parts.push_back(fmt::format("{} {}", count, trend_name(trend)));
  fmt::print("\n{} series: {}\n", all.size(), join(parts, ", "));
}

TrendResult trend_of(const Series& series, const TrendOptions& options) {
  std::vector<Point> points = series.points;
  for (Point& point : points) point.value += series.assumed_base;
  return detect_trend(points, options);
}

// A series of what is spare becomes one of what is used up. One that may be so does if that is rising.
Judged judge_series(Series& series, const TrendOptions& options) {
  if (series.sense != series::Sense::in_use) {
    Series turned = series::used_up(series);
    if (series.sense == series::Sense::spare || trend_of(turned, options).trend == Trend::rising) {
      turned.name += " (used up)";
      series = std::move(turned);
    }
  }
  return {&series, trend_of(series, options), forecast_of(series)};
}

// Names that keep changing cut a log into scraps, beside which one steady series says little.
bool is_mostly_unjudged(const std::vector<Judged>& all) {
  std::ptrdiff_t lead = 0;
  for (const Judged& each : all) {
    const bool is_too_short = each.result.trend == Trend::inconclusive && each.series->points.size() < 10;
    lead += std::ssize(each.series->points) * (is_too_short ? 1 : -1);
  }
  return lead > 0;
}

ExitStatus analyze(const Arguments& arguments) {
  if (arguments.has("FILE") == arguments.has("--prometheus")) {
    fail("analyze takes either a CSV file, or --prometheus URL with --query");
  }
  TrendOptions options = trend_options(arguments);
  const Quantity amount = arguments.parsed("--min-amount", parse_amount).value_or(Quantity{});
  series::Reading reading = arguments.has("FILE") ? from_file(arguments) : from_prometheus(arguments);
  for (const std::string& note : reading.notes) log::info(printable(note));
  if (amount.unit != ValueUnit::none && std::ranges::count(reading.series, amount.unit, &Series::unit) == 0)
    fail("--min-amount has a unit, but no series is in {}; give a bare number in the values' own unit",
         unit_name(amount.unit));
  std::vector<Judged> all;
  all.reserve(reading.series.size());
  for (Series& series : reading.series) {
    options.min_absolute_growth = least_growth_of(series, amount);
    options.has_restarted = series.has_restarted;
    all.push_back(judge_series(series, options));
  }
  if (arguments.has("--json")) {
    print_json(all);
  } else {
    print_table(all);
  }
  const auto count = [&](Trend trend) {
    return std::ranges::count(all, trend, [](const Judged& each) { return each.result.trend; });
  };
  if (count(Trend::rising) > 0) return ExitStatus::fail;
  if (count(Trend::inconclusive) == std::ssize(all)) return ExitStatus::inconclusive;
  if (!is_mostly_unjudged(all)) return ExitStatus::pass;
  log::info("most samples are in series that are too short to judge");
  return ExitStatus::inconclusive;
}

}  // namespace

Command analyze_command() {
  return {
      "analyze",
      "Judge whether series from a CSV file or Prometheus keep growing",
      {{"FILE", "",
        "A CSV file, or a log of pidstat, top, ps, vmstat, docker stats, kubectl top or the like; - for standard input"},
       {"--json", "", "Print JSON instead of a table"},
       {"--min-growth", "PERCENT", "The least growth that counts, as a share of the level (default 3%)"},
       {"--min-amount", "AMOUNT",
        "Growth must also reach this: a size such as 10MiB, or a number in the values' unit"},
       {"--time", "COLUMN", "The column of times, by name or by number from 1"},
       {.name = "--value",
        .value_name = "COLUMN",
        .help = "A column to judge; may be repeated",
        .repeats = true},
       {.name = "--group",
        .value_name = "COLUMN",
        .help = "A column that names each row's series, or none; may be repeated",
        .repeats = true},
       {"--time-unit", "UNIT", "Of times that are bare numbers: ns, us, ms, s, m, h or d"},
       {"--date-order", "ORDER", "Of dates such as 01/02/2024: dmy or mdy"},
       {"--decimal", "MARK", "point or comma"},
       {"--delimiter", "CHAR", "What separates cells: a character, tab or space"},
       {"--encoding", "NAME", "Such as windows-1252 (default UTF-8, or what a byte-order mark says)"},
       {"--prometheus", "URL", "Read from this server instead of a file"},
       {"--query", "PROMQL", "What to ask it for"},
       {"--range", "TIME", "How far back from the end to look (default 24h)"},
       {"--start", "WHEN", "Instead of --range: an ISO time, or seconds since 1970"},
       {"--end", "WHEN", "Likewise (default now)"},
       {"--step", "TIME", "Between points (default: about 2,000 points)"},
       {.name = "--header",
        .value_name = "'NAME: VALUE'",
        .help = "An HTTP header to send; may be repeated",
        .repeats = true},
       {"--timeout", "TIME", "For each request (default 2m)"}},
      "Examples:\n"
      "  heapsoak analyze memory.csv\n"
      "  heapsoak analyze memory.csv --value rss_kb --group host --json\n"
      "  heapsoak analyze --prometheus http://localhost:9090 --query process_resident_memory_bytes --range 7d\n\n"
      "Exit status: 1 if any series is rising, 2 if there is none to read, 3 if too little can be judged, else 0.",
      analyze};
}

}  // namespace heapsoak::cli
