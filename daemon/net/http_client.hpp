#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/units.hpp"
#include "net/url.hpp"

namespace heapsoak::net {

struct HttpRequest {
  std::string url;
  std::vector<std::pair<std::string, std::string>> parameters;
  std::vector<std::string> headers;
  Duration timeout{};
  const char* timeout_flag = "--timeout";
  std::optional<std::string> put;  // the body of a PUT; otherwise it is a GET
};

struct HttpResponse {
  long status = 0;
  std::string body;
};

// Throws an Error if nothing answers.
HttpResponse http_send(const HttpRequest& request);

}  // namespace heapsoak::net
