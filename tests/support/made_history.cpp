#include "support/made_history.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "base/error.hpp"
#include "base/random.hpp"
#include "base/text.hpp"
#include "support/program.hpp"

namespace heapsoak::test {
namespace {

constexpr const char* makefile =
    "FLAGS = -g -O1 -fno-builtin -fno-optimize-sibling-calls -pthread\n"
    "shop: shop.c\n\tcc $(FLAGS) -o $@ $<\n"
    "shop.so: shop.c\n\tcc $(FLAGS) -shared -fPIC -o $@ $<\n";

// Its first lines make all others move.
std::string source_of(const MadeCommit& commit, std::size_t number, std::string source) {
  for (const auto& [name, value] : commit.constants) {
    const std::string start = fmt::format("const long {} = ", name);
    const std::size_t place = source.find(start) + start.size();
    source.replace(place, source.find(';', place) - place, std::to_string(value));
  }
  for (std::size_t place = 0; (place = source.find("take_order(", place)) != std::string::npos; ++place)
    source.replace(place, std::string_view("take_order").size(), commit.order_function);
  return fmt::format("/* {}{} */\n{}{}", number, std::string(number % 7, '\n'), source,
                     commit.is_broken ? "#error unfinished\n" : "");
}

std::string as_data(const std::string& text) { return fmt::format("data {}\n{}\n", text.size(), text); }

}  // namespace

std::string git_in(const fs::path& folder, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"git", "-c", "user.name=test", "-c", "user.email=test@localhost", "-c",
                                       "protocol.file.allow=always", "-c", "commit.gpgsign=false"});
  const Outcome outcome = run_program(arguments, folder);
  if (outcome.status != 0) fail("{}: {}", join(arguments, " "), outcome.err);
  return std::string(trim(outcome.out));
}

MadeHistory MadeHistory::line(std::size_t length) {
  MadeHistory history{{MadeCommit{}}};
  for (std::size_t parent = 0; parent < length; ++parent) history.commits.push_back({{parent}});
  return history;
}

MadeHistory MadeHistory::tangled(std::uint64_t seed, std::size_t length, const std::string& constant,
                                 long value, long audit_bytes) {
  Random random(seed);
  MadeHistory history{{MadeCommit{}}};
  std::vector<MadeCommit>& commits = history.commits;
  const bool ends_have_audit = random.next() % 3 == 0;
  bool has_audit = ends_have_audit;
  commits[0].constants["audit_bytes"] = has_audit ? audit_bytes : 0;
  std::size_t main = 0;
  std::vector<std::size_t> branches;
  while (commits.size() <= length) {
    const std::size_t left = length + 1 - commits.size();
    const std::uint64_t dice = left <= branches.size() + 2 ? 0 : random.next() % 100;
    MadeCommit commit{{main}};
    if (dice >= 60) {
      if (branches.empty() || (dice >= 90 && branches.size() < 3)) branches.push_back(main);
      std::size_t& tip = dice >= 90 ? branches.back() : branches[random.next() % branches.size()];
      commit = {{std::exchange(tip, commits.size())}};
      commit.constants = commits[commit.parents[0]].constants;
    } else {
      if (dice < 10 && !branches.empty()) {
        commit.parents.push_back(branches.front());
        branches.erase(branches.begin());
      }
      if (random.next() % 30 == 0) has_audit = !has_audit;
      commit.constants["audit_bytes"] = (left == 1 ? ends_have_audit : has_audit) ? audit_bytes : 0;
      main = commits.size();
    }
    commit.is_broken = left > 1 && random.next() % 10 == 0;
    commits.push_back(commit);
  }
  history.culprit = 1 + random.next() % length;
  history.set_from(history.culprit, constant, value);
  return history;
}

void MadeHistory::from(std::size_t first, const std::function<void(MadeCommit&)>& change) {
  std::vector<bool> has_it(commits.size());
  for (std::size_t number = first; number < commits.size(); ++number) {
    has_it[number] =
        number == first ||
        std::ranges::any_of(commits[number].parents, [&](std::size_t each) -> bool { return has_it[each]; });
    if (has_it[number]) change(commits[number]);
  }
}

void MadeHistory::set_from(std::size_t first, const std::string& constant, long value) {
  from(first, [&](MadeCommit& commit) { commit.constants[constant] = value; });
}

std::vector<std::string> MadeHistory::write(const fs::path& folder) const {
  const std::string source = read_file(source_dir() / "tests/programs/shop.c", mib);
  std::string stream;
  for (std::size_t number = 0; const MadeCommit& commit : commits) {
    stream += fmt::format("commit refs/heads/main\nmark :{}\ncommitter test <test@localhost> {} +0000\n{}",
                          number + 1, 1'700'000'000 + number, as_data(fmt::format("Change {}", number)));
    for (const std::size_t& parent : commit.parents)
      stream += fmt::format("{} :{}\n", &parent == commit.parents.data() ? "from" : "merge", parent + 1);
    std::map<std::string, std::string> files = commit.files;
    files.insert({{"Makefile", makefile}, {"shop.c", source_of(commit, number++, source)}});
    stream += "deleteall\n";
    for (const auto& [name, text] : files)
      stream += fmt::format("M {} inline {}\n{}", text.starts_with("#!") ? 755 : 644, name, as_data(text));
  }
  const Sandbox scratch;
  fs::create_directories(folder);
  git_in(folder, {"init", "--quiet", "--initial-branch=main"});
  run_program({"sh", "-c", R"(git fast-import --quiet --export-marks="$1" <"$0")",
               scratch.write("stream", stream), scratch / "marks"},
              folder);
  git_in(folder, {"reset", "--quiet", "--hard"});
  std::vector<std::string> ids(commits.size());
  for (const std::string& line : split(trim(scratch.read("marks")), '\n'))
    ids.at(std::stoul(line.substr(1)) - 1) = split(line, ' ').back();
  return ids;
}

}  // namespace heapsoak::test
