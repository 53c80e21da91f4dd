#include "net/attempt.hpp"

#include "base/error.hpp"

namespace heapsoak::net {

Attempt::Attempt(const std::string& url, Goal goal, Duration timeout) {
  CURL* request = request_.get();
  curl_easy_setopt(request, CURLOPT_URL, url.c_str());
  curl_easy_setopt(request, CURLOPT_PATH_AS_IS, 1L);
  curl_easy_setopt(request, CURLOPT_PROXY, "");
  curl_easy_setopt(request, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(request, CURLOPT_CONNECT_ONLY, goal == Goal::connection ? 1L : 0L);
  curl_easy_setopt(request, CURLOPT_TIMEOUT_MS, std::max<long>(1, timeout / std::chrono::milliseconds(1)));
  const curl_write_callback refuse_body = [](char*, std::size_t, std::size_t, void*) {
    return std::size_t{0};
  };
  curl_easy_setopt(request, CURLOPT_WRITEFUNCTION, refuse_body);
  if (curl_multi_add_handle(loop_.get(), request) != CURLM_OK) fail("cannot start libcurl");
}

std::optional<Attempt::Outcome> Attempt::step(int wait_ms) {
  int count = 0;
  curl_multi_poll(loop_.get(), nullptr, 0, wait_ms, nullptr);
  curl_multi_perform(loop_.get(), &count);
  Outcome outcome;
  curl_easy_getinfo(request_.get(), CURLINFO_RESPONSE_CODE, &outcome.status);
  if (outcome.status >= 200) return outcome;
  const CURLMsg* done = curl_multi_info_read(loop_.get(), &count);
  return done != nullptr ? std::optional(Outcome{done->data.result}) : std::nullopt;
}

}  // namespace heapsoak::net
