#include "jobs/bisect/lender.hpp"

#include <algorithm>
#include <fstream>
#include <utility>

#include "base/error.hpp"
#include "jobs/bisect/shield.hpp"

namespace heapsoak::bisect {
namespace {

// ELF, WebAssembly, a Java class, and a zip file such as a jar.
bool is_compiled(const fs::path& file) {
  using namespace std::string_view_literals;
  std::array<char, 4> head{};
  std::ifstream(file, std::ios::binary).read(head.data(), head.size());
  return std::ranges::count(std::array{"\177ELF"sv, "\0asm"sv, "\xCA\xFE\xBA\xBE"sv, "PK\3\4"sv},
                            std::string_view(head.data(), head.size())) > 0;
}

fs::file_type type_of(const fs::path& path) {
  std::error_code missing;
  return fs::status(path, missing).type();
}

bool is_absent(const fs::path& path) {
  std::error_code missing;
  return !fs::exists(fs::symlink_status(path, missing));
}

}  // namespace

Lender::Lender(const git::Repository& users, const git::OwnTree& own, std::vector<NamedPath> named,
               const std::string& good, const std::string& bad)
    : users_(users.root()),
      own_(own),
      named_(std::move(named)),
      of_good_end_(users.files_of(good)),
      of_bad_end_(users.files_of(bad)),
      modified_(users.modified_files()) {}

void Lender::take_back() {
  std::error_code kept;
  for (const fs::path& file : std::exchange(lent_, {})) {
    fs::remove(own_.root() / file, kept);
    for (fs::path folder = file.parent_path(); !folder.empty() && fs::remove(own_.root() / folder, kept);)
      folder = folder.parent_path();
  }
  lent_bytes_ = 0;
}

void Lender::remove_products() const {
  std::error_code missing;
  for (const fs::path& file : products_) {
    if (!own_.tracks(file)) fs::remove(own_.root() / file, missing);
  }
}

// What a driver of the code under test merely mentions may be that code.
bool Lender::may_lend(const NamedPath& wanted, bool is_named) const {
  const fs::path& file = wanted.path;
  if (lent_.contains(file) || products_.contains(file) || type_of(users_ / file) != fs::file_type::regular)
    return false;
  const bool is_named_code = std::ranges::any_of(
      named_, [&](const NamedPath& each) { return each.is_measured && each.path == file; });
  if (!wanted.is_measured && !is_named_code)
    return is_absent(own_.root() / file) || (is_named && modified_.contains(file));
  return is_absent(own_.root() / file) && !of_good_end_.contains(file) && !is_compiled(users_ / file) &&
         (is_named || !of_bad_end_.contains(file) ||
          (file.parent_path() == wanted.beside && !git::has_path(own_.tracked(), wanted.beside)));
}

void Lender::copy(const NamedPath& wanted, std::vector<NamedPath>& further) {
  const fs::path source = users_ / wanted.path;
  const std::uint64_t bytes = fs::file_size(source);
  lent_bytes_ += bytes;
  if (lent_bytes_ > most_bytes)
    fail("the files that it lacks, such as {}, are over the limit of {}; keep them outside the tree",
         wanted.path.string(), format_bytes(most_bytes));
  fs::create_directories((own_.root() / wanted.path).parent_path());
  // A link could lead into the user's tree.
  fs::remove(own_.root() / wanted.path);
  fs::copy_file(source, own_.root() / wanted.path);
  lent_.insert(wanted.path);
  if (bytes > longest_script || is_compiled(source)) return;
  for (const std::string& word : path_like_words(read_file(source, longest_script))) {
    // As in "$(dirname "$0")/urls.txt" and "import helpers".
    const fs::path name = fs::path(word).relative_path();
    for (const fs::path& path :
         {wanted.folder / name, wanted.path.parent_path() / name,
          wanted.path.parent_path() / (name.string() + wanted.path.extension().string())}) {
      if (!path.lexically_normal().native().starts_with(".."))
        further.push_back(
            {path.lexically_normal(), wanted.folder, wanted.is_measured, wanted.path.parent_path()});
    }
  }
}

const std::set<fs::path>& Lender::lend() try {
  std::vector<NamedPath> wanted;
  for (const NamedPath& each : named_) {
    const fs::path own = own_.root() / each.path;
    if (each.is_measured && type_of(own) == fs::file_type::regular && !own_.tracks(each.path))
      products_.insert(each.path);
    wanted.push_back(each);
    if (!is_absent(own) || type_of(users_ / each.path) != fs::file_type::directory) continue;
    for (const fs::directory_entry& file : fs::recursive_directory_iterator(users_ / each.path))
      wanted.push_back({file.path().lexically_relative(users_), each.folder, each.is_measured});
  }
  const std::size_t named = wanted.size();
  for (std::size_t index = 0; index < wanted.size(); ++index) {
    if (const NamedPath next = wanted[index]; may_lend(next, index < named)) copy(next, wanted);
  }
  // A wrapper that has the user's tree written into it would run the user's build.
  for (const fs::path& file : lent_) move_paths_in(own_.root() / file, users_, own_);
  for (const NamedPath& each : named_) {
    move_paths_in(own_.root() / each.path, users_, own_);
    if (each.path == ".") fs::create_directories(own_.root() / each.folder);
  }
  return lent_;
} catch (const fs::filesystem_error& error) {
  fail("cannot copy {}: {}", error.path1().string(), error.code().message());
}

std::vector<std::string> Lender::loads_among(const std::set<fs::path>& files) const {
  std::set<std::string> loads;
  for (const NamedPath& each : named_) {
    if (!each.is_measured && files.contains(each.path) && !modified_.contains(each.path))
      loads.insert(each.path);
  }
  return {loads.begin(), loads.end()};
}

}  // namespace heapsoak::bisect
