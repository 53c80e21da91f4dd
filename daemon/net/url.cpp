#include "net/url.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace heapsoak::net {

Url::Url(const std::string& text) {
  const std::string whole = text.find("://") == std::string::npos ? "http://" + text : text;
  if (const CURLUcode code = curl_url_set(handle(), CURLUPART_URL, whole.c_str(), CURLU_PATH_AS_IS);
      code != CURLUE_OK)
    fail("the URL is not valid: {}", curl_url_strerror(code));
}

std::string Url::part(CURLUPart which) const {
  char* found = nullptr;
  curl_url_get(handle(), which, &found, which == CURLUPART_PORT ? CURLU_DEFAULT_PORT : 0);
  const std::unique_ptr<char, decltype(&curl_free)> owner(found, curl_free);
  return found != nullptr ? found : "";
}

void Url::set(CURLUPart which, const std::string& value) {
  curl_url_set(handle(), which, value.empty() ? nullptr : value.c_str(), 0);
}

void Url::add_parameter(const std::string& name, const std::string& value) {
  if (curl_url_set(handle(), CURLUPART_QUERY, (name + "=" + value).c_str(),
                   CURLU_APPENDQUERY | CURLU_URLENCODE) != CURLUE_OK)
    fail("the {} is too long", name);
}

std::string Url::origin() const {
  return fmt::format("{}://{}:{}", part(CURLUPART_SCHEME), part(CURLUPART_HOST), part(CURLUPART_PORT));
}

std::optional<std::string> query_parameter(std::string_view query, std::string_view name) {
  for (std::string pair : split(query, '&')) {
    if (!pair.starts_with(std::string(name) + '=')) continue;
    std::ranges::replace(pair, '+', ' ');
    int size = 0;
    const std::unique_ptr<char, decltype(&curl_free)> value(
        curl_easy_unescape(nullptr, pair.c_str() + name.size() + 1, 0, &size), curl_free);
    return std::string(value.get(), size);
  }
  return std::nullopt;
}

std::string without_credentials(const std::string& text) {
  Url url(text);
  url.set(CURLUPART_USER, "");
  url.set(CURLUPART_PASSWORD, "");
  return url.part(CURLUPART_URL);
}

}  // namespace heapsoak::net
