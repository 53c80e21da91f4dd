#include "cli/push.hpp"

#include <boost/beast/core/detail/base64.hpp>

#include "base/log.hpp"
#include "base/text.hpp"
#include "export/metrics.hpp"
#include "series/http.hpp"

namespace heapsoak::cli {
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

bool is_label_name(const std::string& name) {
  const auto fits = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  return !name.empty() && std::isalpha(static_cast<unsigned char>(name[0])) != 0 &&
         std::ranges::all_of(name, fits);
}

}  // namespace

std::vector<Option> push_options() {
  return {{"--push", "URL", "Send the result to this Pushgateway; a failure is only a warning"},
          {.name = "--push-label",
           .value_name = "NAME=VALUE",
           .help = "A label of the pushed group; it can be repeated. "
                   "By default job=heapsoak, and instance is the config's name",
           .repeats = true},
          {"--push-timeout", "TIME", "How long the push may take; by default 10s"}};
}

Push::Push(const Arguments& arguments)
    : url_(arguments.text("--push")),
      timeout_(arguments.parsed("--push-timeout", parse_run_length).value_or(std::chrono::seconds(10))) {
  if (url_ && !url_->starts_with("http://") && !url_->starts_with("https://"))
    fail("--push: '{}' does not start with http:// or https://", series::without_credentials(*url_));
  while (url_ && url_->ends_with('/')) url_->pop_back();
  for (const std::string& label : arguments.all("--push-label")) {
    const std::string name = label.substr(0, label.find('='));
    if (name == label || !is_label_name(name))
      fail("--push-label: '{}' is not NAME=VALUE, with a name of letters, digits and _", label);
    if (std::set<std::string>{"workload", "allocator", "kind", "allowed", "verdict", "statistic"}.contains(
            name))
      fail("--push-label: heapsoak's own series have the label '{}'", name);
    labels_[name] = printable(label.substr(name.size() + 1));
  }
}

void Push::send(const RunResult& result) const {
  if (!url_) return;
  const Plan& plan = result.record.plan;
  Settings labels = labels_;
  labels.try_emplace("job", "heapsoak");
  labels.try_emplace("instance", plan.config_file.empty() ? plan.workloads.front().name
                                                          : printable(plan.config_file.stem().string()));
  if (plan.shard) labels.try_emplace("shard", std::to_string(plan.shard->index));
  std::string url = *url_ + "/metrics" + path_of_label("job", labels.extract("job").mapped());
  for (const auto& [name, value] : labels) url += path_of_label(name, value);
  try {
    // A PUT replaces the whole group, so a cell that was removed goes too.
    const series::HttpResponse answer =
        series::http_send({.url = url,
                           .headers = {"Content-Type: text/plain; version=0.0.4"},
                           .timeout = timeout_,
                           .timeout_flag = "--push-timeout",
                           .put = render_night_metrics(result)});
    if (answer.status / 100 != 2)
      fail("it answered {}: {}", answer.status, trim(std::string_view(answer.body).substr(0, 300)));
    log::info(fmt::format("Pushed to {}", series::without_credentials(*url_)));
  } catch (const Error& error) {
    log::warn(fmt::format("The push failed, and `heapsoak report --push` can repeat it: {}", error.what()));
  }
}

}  // namespace heapsoak::cli
