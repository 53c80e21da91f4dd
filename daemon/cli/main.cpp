#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>
#include <span>

#include "base/inherited.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "cli/command.hpp"

namespace heapsoak::cli {
namespace {

std::string long_name_of(const Option& option) { return option.name.substr(option.name.find(',') + 1); }

void declare(CLI::App& app, const Command& command) {
  CLI::App* parser = app.add_subcommand(command.name, command.summary);
  parser->footer(command.footer);
  for (const Option& option : command.options) {
    if (option.name.starts_with('-') && option.value_name.empty()) {
      parser->add_flag(option.name)->description(option.help);
      continue;
    }
    CLI::Option* declared = parser->add_option(option.name)->description(option.help);
    if (option.help.empty()) declared->group("");
    declared->type_name(option.value_name)->required(option.required);
    if (option.repeats) declared->take_all();
    if (option.repeats && !option.name.starts_with('-')) declared->expected(1, -1)->allow_extra_args();
  }
}

Arguments collect(const CLI::App& parser, const Command& command, std::span<char*> rest) {
  std::map<std::string, std::vector<std::string>> values;
  for (const Option& option : command.options) {
    const CLI::Option* given = parser.get_option(long_name_of(option));
    if (given->count() > 0) values[long_name_of(option)] = given->results();
    if (option.takes_the_rest) std::ranges::copy(rest, std::back_inserter(values[option.name]));
  }
  return Arguments(std::move(values));
}

// CLI11 says only that a word was not expected, so typos are caught before it sees them.
void reject_typos(const std::vector<Command>& commands, const std::vector<std::string>& words) {
  if (words.empty() || words.front().starts_with('-')) return;
  const auto command = std::ranges::find(commands, words.front(), &Command::name);
  std::vector<std::string> known;
  if (command == commands.end()) {
    for (const Command& each : commands) known.push_back(each.name);
    fail("unknown command '{}'; {}", words.front(), suggest(words.front(), known));
  }
  for (const Option& option : command->options) {
    if (option.name.starts_with('-')) known.push_back(long_name_of(option));
  }
  known.emplace_back("--help");
  for (const std::string& word : words) {
    if (word == "--") return;
    const std::string flag = word.substr(0, word.find('='));
    if (flag.starts_with("--") && std::ranges::find(known, flag) == known.end()) {
      fail("{} has no flag '{}'; {}", command->name, flag, suggest(flag, known));
    }
  }
}

// CLI11 would read "[a,b]" as a list, so a program's own arguments are kept from it.
int count_own_words(const std::vector<Command>& commands, std::span<char*> words) {
  const auto command = std::ranges::find(commands, words.size() > 1 ? words[1] : "", &Command::name);
  const bool has_rest =
      command != commands.end() && std::ranges::any_of(command->options, &Option::takes_the_rest);
  return static_cast<int>((has_rest ? std::ranges::find(words, std::string_view("--")) : words.end()) -
                          words.begin());
}

ExitStatus dispatch(int argc, char** argv) {
  const std::vector<Command> commands = all_commands();
  reject_typos(commands, {argv + 1, argv + argc});
  CLI::App app("Soak-tests allocation workloads under several allocators.", "heapsoak");
  app.set_version_flag("--version", std::string("heapsoak ") + version());
  app.require_subcommand(0, 1);
  app.footer("Exit status: 0 pass, 1 fail, 2 could not run, 3 inconclusive.");
  for (const Command& command : commands) declare(app, command);
  const std::span<char*> words(argv, argc);
  const int own_words = count_own_words(commands, words);
  try {
    app.parse(own_words, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? ExitStatus::pass : ExitStatus::could_not_run;
  }
  for (const Command& command : commands) {
    const CLI::App& parser = *app.get_subcommand(command.name);
    if (parser.parsed())
      return command.run(collect(parser, command, words.subspan(std::min(own_words + 1, argc))));
  }
  std::fputs(app.help().c_str(), stderr);
  return ExitStatus::could_not_run;
}

}  // namespace
}  // namespace heapsoak::cli

int main(int argc, char** argv) {
  using heapsoak::cli::ExitStatus;
  heapsoak::inherited();
  // A reader that goes away, be it a pipe or a worker, must not end a soak.
  std::signal(SIGPIPE, SIG_IGN);
  // Nor must a file that has reached its limit. The write fails, as on a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    const ExitStatus status = heapsoak::cli::dispatch(argc, argv);
    if (std::fflush(stdout) != 0 && errno != EPIPE) heapsoak::fail_errno("cannot write to standard output");
    return static_cast<int>(status);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "heapsoak: %s\n",
                 heapsoak::printable(heapsoak::mask_url_passwords(error.what())).c_str());
    return static_cast<int>(ExitStatus::could_not_run);
  }
}
