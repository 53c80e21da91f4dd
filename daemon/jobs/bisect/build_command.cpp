#include "jobs/bisect/build_command.hpp"

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/process.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"
#include "config/masking.hpp"
#include "experiments/runner.hpp"
#include "repository/git.hpp"

namespace heapsoak::bisect {
namespace {

// Its input is a pipe, which closes when heapsoak is done with it or dies.
constexpr const char* script_around_build =
    R"(exec 3<&0 </dev/null; (read -r _ <&3; kill -KILL 0) >/dev/null 2>&1 & cd -- "$1" && exec /bin/sh -c "$0" 3<&-)";

constexpr const char* script_of_janitor =
    R"(PATH=$PATH:/usr/bin:/bin; read -r _; grep -lszxF -- "$0" /proc/[0-9]*/environ | cut -d/ -f3 | xargs -r kill)";

// A shell's operators end a word, and a build may print its environment.
std::vector<std::string> secrets_of_build(std::string command) {
  std::vector<std::string> secrets;
  mask_secrets(command, &secrets);
  std::ranges::replace_if(
      command, [](char each) { return std::string_view(";&|()").find(each) != std::string_view::npos; },
      '\n');
  for (const std::string& part : split(command, '\n')) mask_secrets(part, &secrets);
  Settings variables;
  for (const std::string& each : environment_with({}))
    variables[each.substr(0, each.find('='))] = each.substr(each.find('=') + 1);
  add_secrets(variables, secrets);
  return secrets;
}

// Make's own last line says only that something failed.
std::string telling_line_of(const std::string& output) {
  constexpr std::size_t longest = 200;
  const std::vector<std::string> lines = git::items_in(output, '\n');
  const auto refusal = std::ranges::find_if(
      lines, [](const std::string& each) { return each.find("Read-only file system") != std::string::npos; });
  if (refusal != lines.end())
    return fmt::format(": {}. A build may only read your tree", printable(refusal->substr(0, longest)));
  const auto error = std::ranges::find_if(
      lines, [](const std::string& each) { return lowercase(each).find("error") != std::string::npos; });
  return lines.empty() ? ""
                       : ": " + printable((error != lines.end() ? *error : lines.back()).substr(0, longest));
}

}  // namespace

Builder::Builder(const fs::path& tree) : mark_("HEAPSOAK_BISECT_TREE=" + tree.string()) {
  Pipe pipe;
  janitor_ = start_detached({"/bin/sh", "-c", script_of_janitor, mark_}, pipe.read.get(), -1, -1);
  lifeline_ = std::move(pipe.write);
}

Builder::~Builder() {
  write_all(lifeline_.get(), "\n");
  ::waitpid(janitor_, nullptr, 0);
}

std::string Builder::run(const BuildOrder& order, const JobRequests& requests) const {
  if (requests.count(Request::stop) > 0) throw experiments::Interruption{};
  SecretFilter filter(secrets_of_build(order.command));
  OutputLog log(order.log);
  OutputTail tail;
  const auto keep = [&](const std::string& text) {
    log.append(text);
    tail.append(text);
  };
  EventLoop loop;
  Pipe lifeline;
  Pipe printed;
  std::vector<std::string> words = git::without_git_variables();
  words.push_back(mark_);
  words.insert(words.end(), order.wrapper.begin(), order.wrapper.end());
  words.insert(words.end(), {"/bin/sh", "-c", script_around_build, order.command, order.folder});
  const pid_t shell = start_detached(words, lifeline.read.get(), printed.write.get(), printed.write.get());
  printed.write = {};
  PipeReader reader(loop, std::move(printed.read), [&](std::string_view bytes) { keep(filter.pass(bytes)); });
  int status = 0;
  bool is_late = false;
  Timer deadline(loop);
  deadline.after(order.patience, [&] {
    is_late = true;
    ::kill(-shell, SIGKILL);
  });
  loop.on_request(requests, Request::stop, [&] { ::kill(-shell, SIGKILL); });
  loop.watch_child(shell, [&](const ChildExit& exit) {
    status = exit.wait_status;
    loop.stop();
  });
  loop.run();
  reader.drain();
  keep(filter.rest());
  if (requests.count(Request::stop) > 0) throw experiments::Interruption{};
  if (is_late) return "its build had not ended after " + format_seconds(to_seconds(order.patience));
  return status == 0 ? ""
                     : fmt::format("its build {}{}", describe_exit(status),
                                   mask_secrets(telling_line_of(tail.text())));
}

}  // namespace heapsoak::bisect
