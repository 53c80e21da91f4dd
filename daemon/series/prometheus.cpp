#include "series/prometheus.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "series/spare.hpp"

namespace heapsoak::series {
namespace {

using Labels = std::map<std::string, std::string>;
using Matrix = std::map<Labels, std::vector<Point>>;

// Prometheus refuses more than 11,000 points a series.
constexpr std::int64_t points_per_request = 10'000;
constexpr std::int64_t most_points = 1'000'000;
constexpr double default_points = 2000;

// In milliseconds, which is all that Prometheus keeps.
struct Range {
  std::int64_t start = 0;
  std::int64_t end = 0;
  std::int64_t step = 0;
};

std::int64_t to_milliseconds(double seconds) { return std::llround(seconds * 1000); }
std::string as_seconds(std::int64_t milliseconds) {
  return fmt::format("{:.3f}", static_cast<double>(milliseconds) / 1000);
}

// Steps count back from the end, so that the newest sample is always seen.
Range make_range(double start, double end, std::optional<double> step) {
  Range range{
      to_milliseconds(start), to_milliseconds(end),
      std::max<std::int64_t>(1, to_milliseconds(step.value_or(std::ceil((end - start) / default_points))))};
  range.start += (range.end - range.start) % range.step;
  return range;
}

std::string endpoint_of(const std::string& text) {
  net::Url url(text);
  std::string path = url.part(CURLUPART_PATH);
  path.erase(path.find_last_not_of('/') + 1);
  for (const std::string_view known : {"/query_range", "/query", "/api/v1", "/graph"}) {
    if (path.ends_with(known)) path.erase(path.rfind(known));
  }
  url.set(CURLUPART_PATH, path + "/api/v1/query_range");
  url.set(CURLUPART_QUERY, "");
  url.set(CURLUPART_FRAGMENT, "");
  return url.part(CURLUPART_URL);
}

void add_answer(const nlohmann::json& answer, Matrix& matrix, std::vector<std::string>& notes) {
  for (const auto& warning : answer.value("warnings", nlohmann::json::array())) {
    const std::string note = "Prometheus warns: " + warning.get<std::string>();
    if (std::ranges::count(notes, note) == 0) notes.push_back(note);
  }
  for (const auto& result : answer.at("data").at("result")) {
    if (result.contains("histograms")) {
      fail(
          "the query gives native histograms; make numbers of them with histogram_quantile or histogram_sum");
    }
    std::vector<Point>& points = matrix[result.at("metric").get<Labels>()];
    for (const auto& pair : result.at("values")) {
      const auto& text = pair.at(1).get_ref<const std::string&>();
      char* end = nullptr;
      const Point point{pair.at(0).get<double>(), std::strtod(text.c_str(), &end)};
      if (text.empty() || *end != 0)
        fail("Prometheus gave the value '{}', which is not a number", text.substr(0, 60));
      if (std::isfinite(point.value) && (points.empty() || point.time > points.back().time))
        points.push_back(point);
    }
  }
}

void add_response(const std::string& url, const net::HttpResponse& response, Matrix& matrix,
                  std::vector<std::string>& notes) {
  const auto answer = nlohmann::json::parse(response.body, nullptr, false);
  if (response.status == 401 || response.status == 403) {
    fail("{} refuses access (HTTP {}); put user:password@ in the URL, or pass --header", url,
         response.status);
  }
  if (!answer.is_object() || !answer.contains("status")) {
    fail(
        "{} does not answer as Prometheus does (HTTP {}: {}); check the URL, with any path prefix", url,
        response.status,
        trim(
            std::string_view(response.body).substr(0, std::min<std::size_t>(response.body.find('\n'), 120))));
  }
  try {
    if (answer.at("status") != "success") {
      fail("Prometheus refused the query ({}): {}", answer.value("errorType", "error"),
           answer.value("error", "no reason given"));
    }
    add_answer(answer, matrix, notes);
  } catch (const nlohmann::json::exception& error) {
    fail("{} gave something other than a range of samples: {}", url, error.what());
  }
}

Matrix fetch_matrix(const RangeQuery& query, const std::string& expression, const Range& range,
                    const Fetch& fetch, std::vector<std::string>& notes) {
  const std::string url = endpoint_of(query.url);
  Matrix matrix;
  for (std::int64_t start = range.start; start <= range.end; start += points_per_request * range.step) {
    const std::int64_t end = std::min(range.end, start + (points_per_request - 1) * range.step);
    const net::HttpResponse response = fetch({url,
                                              {{"query", expression},
                                               {"start", as_seconds(start)},
                                               {"end", as_seconds(end)},
                                               {"step", as_seconds(range.step)}},
                                              query.headers,
                                              query.timeout});
    add_response(net::without_credentials(url), response, matrix, notes);
  }
  return matrix;
}

// A young server fills little of the range, and a step that suits the range would miss most of its data.
std::optional<Range> closer_range(const Matrix& matrix, const Range& range) {
  double first = HUGE_VAL;
  double last = -HUGE_VAL;
  for (const auto& [labels, points] : matrix) {
    if (points.empty()) continue;
    first = std::min(first, points.front().time);
    last = std::max(last, points.back().time);
  }
  if (first > last) return std::nullopt;
  const double step = static_cast<double>(range.step) / 1000;
  const Range closer = make_range(std::max(first - step, static_cast<double>(range.start) / 1000),
                                  std::min(last + step, static_cast<double>(range.end) / 1000), std::nullopt);
  return 2 * closer.step <= range.step ? std::optional(closer) : std::nullopt;
}

// Prometheus repeats a sample at every step until the next one, and for minutes after the last. Repeats
// would pass for more evidence and for a level end. timestamp() shows them, where the query is a selector.
void drop_repeats(Matrix& matrix, const Matrix& stamps) {
  for (auto& [labels, points] : matrix) {
    Labels nameless = labels;
    nameless.erase("__name__");
    const auto found = stamps.find(nameless);
    if (found == stamps.end()) continue;
    std::vector<Point> fresh;
    for (const Point& point : points) {
      const auto stamp = std::ranges::lower_bound(found->second, point.time, {}, &Point::time);
      const bool known = stamp != found->second.end() && stamp->time == point.time &&
                         std::abs(stamp->value - point.time) < 3600;
      const double time = known ? stamp->value : point.time;
      if (fresh.empty() || time > fresh.back().time) fresh.push_back({time, point.value});
    }
    points = std::move(fresh);
  }
}

// Prometheus gives a target's series the same job and instance.
std::optional<bool> has_restarted(const Labels& labels, const Matrix& start_times) {
  const auto agrees = [&](const Labels& other, const char* name) {
    return labels.contains(name) && other.contains(name) && labels.at(name) == other.at(name);
  };
  for (const auto& [other, points] : start_times) {
    if (!agrees(other, "job") || !agrees(other, "instance")) continue;
    std::size_t changes = 0;
    // Some clients work it out anew at each scrape, and so are off by a second now and then.
    for (std::size_t at = 1; at < points.size(); ++at)
      changes += std::abs(points[at].value - points[at - 1].value) > 10 ? 1 : 0;
    return changes > 1;
  }
  return std::nullopt;
}

// Only those of jobs whose series have a deep fall, since a fleet has many.
Matrix fetch_start_times(const RangeQuery& query, const Matrix& matrix, const Range& range,
                         const Fetch& fetch, std::vector<std::string>& notes) {
  std::set<std::string> selectors;
  for (const auto& [labels, points] : matrix) {
    const auto falls = [](const Point& before, const Point& after) { return after.value < before.value / 2; };
    if (labels.contains("job") && std::ranges::adjacent_find(points, falls) != points.end())
      selectors.insert(
          fmt::format("process_start_time_seconds{{job={}}}", nlohmann::json(labels.at("job")).dump()));
  }
  if (selectors.empty()) return {};
  try {
    return fetch_matrix(query, join({selectors.begin(), selectors.end()}, " or "), range, fetch, notes);
  } catch (const Error& error) {
    notes.push_back(fmt::format("cannot tell restarts from falls: {}", error.what()));
    return {};
  }
}

// An expression keeps the sense of its first metric, unless it subtracts.
Sense sense_of_expression(std::string_view expression) {
  std::string names;
  int depth = 0;
  for (const char each : expression) {
    depth += each == '{' ? 1 : each == '}' ? -1 : 0;
    if (depth == 0) names += each;
  }
  if (names.find('-') != std::string::npos) return Sense::in_use;
  return sense_of(names.substr(0, names.find('/'))) == Sense::in_use ? Sense::in_use : Sense::either;
}

Series make_series(Labels labels, std::vector<Point> points, const std::string& expression) {
  const std::string metric = labels["__name__"];
  labels.erase("__name__");
  std::vector<std::string> pairs;
  for (const auto& [name, value] : labels) pairs.push_back(name + "=" + nlohmann::json(value).dump());
  const std::string name = pairs.empty() ? metric : metric + "{" + join(pairs, ",") + "}";
  return {.name = name.empty() ? expression : name,
          .unit = metric.ends_with("_bytes") ? ValueUnit::bytes : ValueUnit::none,
          .points = std::move(points),
          .sense = metric.empty() ? sense_of_expression(expression) : sense_of(metric)};
}

}  // namespace

Reading read_prometheus(const RangeQuery& query, const Fetch& fetch) {
  if (query.end <= query.start) fail("the range must end after it starts");
  Range range = make_range(query.start, query.end, query.step);
  if ((range.end - range.start) / range.step > most_points) {
    fail("that is over {} points a series; pass a longer --step, or none", format_count(most_points));
  }
  Reading reading;
  Matrix matrix = fetch_matrix(query, query.query, range, fetch, reading.notes);
  if (matrix.empty()) {
    fail("the query matched no series in a range of {}; check its names and labels, or widen --range",
         format_seconds(query.end - query.start));
  }
  if (const auto closer = query.step ? std::nullopt : closer_range(matrix, range)) {
    range = *closer;
    matrix = fetch_matrix(query, query.query, range, fetch, reading.notes);
  }
  try {
    drop_repeats(matrix,
                 fetch_matrix(query, "timestamp(" + query.query + "\n)", range, fetch, reading.notes));
  } catch (const Error&) {
    reading.notes.emplace_back(
        "cannot tell new samples from repeated ones; keep --step at or above the scrape interval");
  }
  const Matrix start_times = fetch_start_times(query, matrix, range, fetch, reading.notes);
  for (auto& [labels, points] : matrix) {
    reading.series.push_back(make_series(labels, std::move(points), query.query));
    reading.series.back().has_restarted = has_restarted(labels, start_times);
  }
  return reading;
}

}  // namespace heapsoak::series
