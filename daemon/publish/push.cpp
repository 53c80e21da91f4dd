#include "publish/push.hpp"

#include <boost/beast/core/detail/base64.hpp>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "export/metrics.hpp"
#include "net/http_client.hpp"

namespace heapsoak {
namespace {

// The only form in which a value may be empty or hold a slash.
std::string path_of_label(const std::string& name, const std::string& value) {
  namespace base64 = boost::beast::detail::base64;
  std::string text(base64::encoded_size(value.size()), '\0');
  base64::encode(text.data(), value.data(), value.size());
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  return fmt::format("/{}@base64/{}", name, value.empty() ? "=" : text);
}

}  // namespace

void push(const PushTarget& target, const RunResult& result) {
  const Plan& plan = *result.record.plan;
  Settings labels = target.labels;
  labels.try_emplace("job", "heapsoak");
  labels.try_emplace("instance", plan.config_file.empty() ? plan.workloads.front().name
                                                          : printable(plan.config_file.stem().string()));
  if (plan.shard) labels.try_emplace("shard", std::to_string(plan.shard->index));
  std::string url = target.url + "/metrics" + path_of_label("job", labels.extract("job").mapped());
  for (const auto& [name, value] : labels) url += path_of_label(name, value);
  try {
    // A PUT replaces the whole group, so a cell that was removed goes too.
    const net::HttpResponse answer = net::http_send({.url = url,
                                                     .headers = {"Content-Type: text/plain; version=0.0.4"},
                                                     .timeout = target.timeout,
                                                     .timeout_flag = "--push-timeout",
                                                     .put = render_night_metrics(result)});
    if (answer.status / 100 != 2)
      fail("it answered {}: {}", answer.status, trim(std::string_view(answer.body).substr(0, 300)));
    log::info(fmt::format("Pushed to {}", net::without_credentials(target.url)));
  } catch (const Error& error) {
    log::warn(fmt::format("The push failed, and `heapsoak report --push` can repeat it: {}", error.what()));
  }
}

}  // namespace heapsoak
