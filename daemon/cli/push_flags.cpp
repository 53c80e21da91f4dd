#include "cli/push_flags.hpp"

#include "base/text.hpp"
#include "net/url.hpp"

namespace heapsoak::cli {
namespace {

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

std::optional<PushTarget> push_target_from(const Arguments& arguments) {
  PushTarget target{arguments.text("--push").value_or("")};
  target.timeout = arguments.parsed("--push-timeout", parse_run_length).value_or(target.timeout);
  for (const std::string& label : arguments.all("--push-label")) {
    const std::string name = label.substr(0, label.find('='));
    if (name == label || !is_label_name(name))
      fail("--push-label: '{}' is not NAME=VALUE, with a name of letters, digits and _", label);
    if (std::set<std::string>{"workload", "allocator", "kind", "allowed", "verdict", "statistic"}.contains(
            name))
      fail("--push-label: heapsoak's own series have the label '{}'", name);
    target.labels[name] = printable(label.substr(name.size() + 1));
  }
  if (!arguments.has("--push")) return std::nullopt;
  arguments.parsed("--push", [](const std::string& text) {
    if (!text.starts_with("http://") && !text.starts_with("https://"))
      fail("the URL does not start with http:// or https://");
    return net::Url(text).origin();
  });
  while (target.url.ends_with('/')) target.url.pop_back();
  return target;
}

}  // namespace heapsoak::cli
