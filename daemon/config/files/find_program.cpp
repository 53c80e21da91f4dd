#include "config/files/find_program.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace heapsoak {
namespace {

std::optional<fs::path> search_path(const std::string& name, const CommandPlan& command) {
  const char* inherited = std::getenv("PATH");
  const std::string folders = command.env.contains("PATH") ? command.env.at("PATH")
                              : inherited != nullptr       ? inherited
                                                           : "/usr/local/bin:/usr/bin:/bin";
  return find_program_in(name, folders, command.directory);
}

// The kernel would say only that the script does not exist.
void check_interpreter(const fs::path& file, const CommandPlan& command, const std::string& where) {
  std::array<char, 256> head{};
  const Descriptor opened(::open(file.c_str(), O_RDONLY | O_CLOEXEC));
  const std::string_view start(head.data(),
                               std::max<ssize_t>(0, ::read(opened.get(), head.data(), head.size())));
  if (!start.starts_with("#!")) return;
  const std::string_view line = start.substr(std::min(start.find_first_not_of(" \t", 2), start.size()));
  const std::string_view interpreter = line.substr(0, line.find_first_of(" \t\n"));
  if (interpreter.ends_with('\r'))
    fail("{}: the first line of {} has a Windows line end", where, file.string());
  if (!is_executable(command.directory / interpreter))
    fail("{}: {} needs the interpreter '{}', which is missing", where, file.string(), interpreter);
}

// A whole command may have been given as one word.
std::string with_arguments_masked(const std::string& word) {
  const std::size_t name_end = std::min(word.find(' '), word.size());
  return word.substr(0, name_end) + mask_unclear(word.substr(name_end));
}

}  // namespace

bool is_executable(const fs::path& file) {
  std::error_code missing;
  return fs::is_regular_file(file, missing) && ::access(file.c_str(), X_OK) == 0;
}

std::optional<fs::path> find_program_in(const std::string& name, const std::string& folders,
                                        const fs::path& base) {
  for (const std::string& folder : split(folders, ':')) {
    if (fs::path file = base / folder / name; is_executable(file)) return file;
  }
  return std::nullopt;
}

fs::path find_program(const std::string& word, const CommandPlan& command, const std::string& where) {
  fs::path file = command.directory / word;
  std::error_code missing;
  if (const std::size_t equals = word.find('=');
      equals < word.find_first_of("/ ") && !fs::exists(file, missing))
    fail("{}: only a shell sets a variable with '{}=...'; put `env` before it", where,
         mask_unclear(word.substr(0, equals)));
  if (word.find('/') == std::string::npos) {
    const std::optional<fs::path> found = search_path(word, command);
    if (!found) {
      fail("{}: there is no program '{}' on the PATH{}", where, with_arguments_masked(word),
           is_executable(file) ? fmt::format("; write ./{} for the one in this folder", word)
           : word.find(' ') != std::string::npos ? "; give each argument as a word of its own"
                                                 : "");
    }
    file = *found;
  } else if (!fs::exists(file, missing)) {
    fail("{}: the program {} does not exist", where, with_arguments_masked(file.lexically_normal()));
  } else if (!is_executable(file)) {
    fail("{}: {} is {}", where, file.lexically_normal().string(),
         fs::is_directory(file, missing) ? "a folder, not a program" : "not executable");
  }
  check_interpreter(file, command, where);
  // With the dots of "./server" left out, and links kept, since a program may go by its own name.
  fs::path tidy;
  for (const fs::path& part : file) {
    if (part != ".") tidy /= part;
  }
  return tidy;
}

}  // namespace heapsoak
