#include "series/http.hpp"

#include <curl/curl.h>

#include <array>
#include <memory>

#include "base/error.hpp"

namespace heapsoak::series {
namespace {

constexpr std::size_t largest_body = 512 * mib;

std::size_t append_to_body(char* data, std::size_t /*size*/, std::size_t count, void* target) {
  auto& body = *static_cast<std::string*>(target);
  if (body.size() + count > largest_body) return 0;
  body.append(data, count);
  return count;
}

std::string escape(CURL* client, const std::string& text) {
  const std::unique_ptr<char, decltype(&curl_free)> escaped(
      curl_easy_escape(client, text.data(), static_cast<int>(text.size())), curl_free);
  if (!escaped) fail("the query is too long");
  return escaped.get();
}

}  // namespace

std::string without_credentials(std::string url) {
  const std::size_t scheme = url.find("://");
  const std::size_t host = scheme == std::string::npos ? 0 : scheme + 3;
  const std::size_t at = url.rfind('@');
  if (at != std::string::npos && at >= host) url.erase(host, at + 1 - host);
  return url;
}

HttpResponse http_send(const HttpRequest& request) {
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle(curl_easy_init(), curl_easy_cleanup);
  CURL* client = handle.get();
  if (client == nullptr) fail("cannot start libcurl");
  std::string url = request.url;
  for (const auto& [name, value] : request.parameters) {
    url += fmt::format("{}{}={}", url.size() == request.url.size() ? '?' : '&', name, escape(client, value));
  }
  curl_slist* list = nullptr;
  for (const std::string& header : request.headers) list = curl_slist_append(list, header.c_str());
  const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(list, curl_slist_free_all);

  HttpResponse response;
  std::array<char, CURL_ERROR_SIZE> detail{};
  const long milliseconds = std::max(1L, static_cast<long>(to_seconds(request.timeout) * 1000));
  curl_easy_setopt(client, CURLOPT_URL, url.c_str());
  curl_easy_setopt(client, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(client, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(client, CURLOPT_ACCEPT_ENCODING, "");
  curl_easy_setopt(client, CURLOPT_TIMEOUT_MS, milliseconds);
  curl_easy_setopt(client, CURLOPT_ERRORBUFFER, detail.data());
  curl_easy_setopt(client, CURLOPT_WRITEFUNCTION, append_to_body);
  curl_easy_setopt(client, CURLOPT_WRITEDATA, &response.body);
  if (request.put) {
    curl_easy_setopt(client, CURLOPT_CUSTOMREQUEST, "PUT");
    curl_easy_setopt(client, CURLOPT_POSTFIELDS, request.put->c_str());
  }
  const CURLcode outcome = curl_easy_perform(client);
  const std::string shown = without_credentials(request.url);
  if (outcome == CURLE_WRITE_ERROR) {
    fail("{}: the answer is over {}; select fewer series, or pass a longer --step", shown,
         format_bytes(largest_body));
  }
  if (outcome == CURLE_OPERATION_TIMEDOUT) {
    fail("{}: no answer within {}; {} waits longer", shown, format_seconds(to_seconds(request.timeout)),
         request.timeout_flag);
  }
  if (outcome != CURLE_OK) {
    fail("cannot reach {}: {}", shown, detail[0] != 0 ? detail.data() : curl_easy_strerror(outcome));
  }
  curl_easy_getinfo(client, CURLINFO_RESPONSE_CODE, &response.status);
  return response;
}

}  // namespace heapsoak::series
