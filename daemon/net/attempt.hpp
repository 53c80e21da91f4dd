#pragma once

#include <curl/curl.h>
#include <memory>
#include <optional>

#include "base/units.hpp"

namespace heapsoak::net {

// One try at a URL, made a step at a time and never through a proxy. It ends at the answer's status.
class Attempt {
 public:
  enum class Goal { connection, answer };
  struct Outcome {
    CURLcode code = CURLE_OK;
    long status = 0;
  };

  Attempt(const std::string& url, Goal goal, Duration timeout);
  Attempt(const Attempt&) = delete;
  ~Attempt() { curl_multi_remove_handle(loop_.get(), request_.get()); }

  // Nothing while it is under way.
  std::optional<Outcome> step(int wait_ms = 0);

 private:
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> loop_{curl_multi_init(), curl_multi_cleanup};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> request_{curl_easy_init(), curl_easy_cleanup};
};

}  // namespace heapsoak::net
