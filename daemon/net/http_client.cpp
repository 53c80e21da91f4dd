#include "net/http_client.hpp"

#include <curl/curl.h>

#include <array>
#include <memory>

#include "base/error.hpp"

namespace heapsoak::net {
namespace {

constexpr std::size_t largest_body = 512 * mib;

std::size_t append_to_body(char* data, std::size_t /*size*/, std::size_t count, void* target) {
  auto& body = *static_cast<std::string*>(target);
  if (body.size() + count > largest_body) return 0;
  body.append(data, count);
  return count;
}

}  // namespace

HttpResponse http_send(const HttpRequest& request) {
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle(curl_easy_init(), curl_easy_cleanup);
  CURL* client = handle.get();
  if (client == nullptr) fail("cannot start libcurl");
  Url url(request.url);
  // No redirect is followed, so no other protocol can be reached either.
  if (const std::string scheme = url.part(CURLUPART_SCHEME); scheme != "http" && scheme != "https")
    fail("the URL starts with {}://, and must start with http:// or https://", scheme);
  for (const auto& [name, value] : request.parameters) url.add_parameter(name, value);
  curl_slist* list = nullptr;
  for (const std::string& header : request.headers) list = curl_slist_append(list, header.c_str());
  const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(list, curl_slist_free_all);

  HttpResponse response;
  std::array<char, CURL_ERROR_SIZE> detail{};
  const long milliseconds = std::max(1L, static_cast<long>(to_seconds(request.timeout) * 1000));
  curl_easy_setopt(client, CURLOPT_CURLU, url.handle());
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
  const std::string shown = url.origin();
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

}  // namespace heapsoak::net
