#pragma once

#include <curl/curl.h>
#include <memory>
#include <optional>
#include <string>

namespace heapsoak::net {

class Url {
 public:
  // Without a scheme it is http. Throws an Error, which never quotes the text, if it is no URL.
  explicit Url(const std::string& text);

  // Empty if it has none. The port is the scheme's own, unless one is given.
  std::string part(CURLUPart which) const;
  // An empty value removes the part.
  void set(CURLUPart which, const std::string& value);
  void add_parameter(const std::string& name, const std::string& value);
  CURLU* handle() const { return url_.get(); }

  // For messages: the scheme, the host and the port.
  std::string origin() const;

 private:
  std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url_{curl_url(), curl_url_cleanup};
};

// Decoded. Nothing if the query, as "a=1&b=2", lacks it.
std::optional<std::string> query_parameter(std::string_view query, std::string_view name);

// For messages. Throws as Url does.
std::string without_credentials(const std::string& text);

}  // namespace heapsoak::net
