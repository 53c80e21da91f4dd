#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "net/http_client.hpp"
#include "series/series.hpp"

namespace heapsoak::series {

// Times are in seconds since 1970.
struct RangeQuery {
  std::string url;
  std::string query;
  double start = 0;
  double end = 0;
  std::optional<double> step;  // by default, fitted to the part of the range that has data
  std::vector<std::string> headers;
  Duration timeout = std::chrono::seconds(120);
};

using Fetch = std::function<net::HttpResponse(const net::HttpRequest&)>;

// One series for each label set. Throws an Error if the query fails or matches nothing.
Reading read_prometheus(const RangeQuery& query, const Fetch& fetch = net::http_send);

}  // namespace heapsoak::series
