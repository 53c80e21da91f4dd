#include "config/kinds/relocation.hpp"

#include <algorithm>

namespace heapsoak {
namespace {

constexpr std::string_view around_paths = " \t\r\n\"'`=:,;()<>|&@[]{}";

bool is_around_path(std::string_view text, std::size_t place) {
  return place >= text.size() || around_paths.find(text[place]) != std::string_view::npos;
}

bool is_there(const fs::path& path) {
  std::error_code missing;
  return fs::exists(path, missing);
}

class Relocator {
 public:
  Relocator(const fs::path& from, const fs::path& to) : from_(from), to_(to) {}

  std::vector<NamedPath> named;

  void move(fs::path& path, bool is_measured) {
    const std::optional<fs::path> inside = path.empty() ? std::nullopt : relative_to(from_, path);
    if (!inside) return;
    named.push_back({*inside, inside->parent_path(), is_measured});
    path = *inside == "." ? to_ : to_ / *inside;
  }

  void move_unless_there(fs::path& path) {
    if (!is_there(path)) move(path, false);
  }

  void move(std::vector<AllocatorPlan>& allocators) {
    for (AllocatorPlan& each : allocators) move(each.library, true);
  }

  void move_kind(ModulePlan& module) { move(module.file, true); }
  void move_kind(WasmPlan& wasm) { move(wasm.driver, true); }
  void move_kind(TracePlan& trace) { move_unless_there(trace.path); }
  void move_kind(PatternPlan&) {}
  void move_kind(ProcessPlan&) {}

  // NOLINTNEXTLINE(misc-no-recursion): a service has no services.
  void move_kind(CommandPlan& command, bool is_measured = true) {
    const fs::path& folder = command.directory;
    // A container has paths of its own.
    if (!command.image) {
      for (std::string& word : command.words) move_text(word, folder, is_measured);
      for (auto& [variable, value] : command.env) move_text(value, folder, is_measured);
    }
    std::vector<std::vector<std::string>*> lines{&command.setup};
    if (command.ready.kind == ReadyKind::command) lines.push_back(&command.ready.words);
    for (NamedLoad& load : command.loads) lines.push_back(&load.words);
    for (std::vector<std::string>* line : lines) {
      for (std::string& word : *line) move_text(word, folder, false);
    }
    for (CopiedFile& copy : command.copies) move(copy.source, false);
    for (CommandPlan& service : command.services) move_kind(service, false);
    if (const std::optional<fs::path> inside = relative_to(from_, folder)) {
      named.push_back({".", *inside, is_measured});
      command.directory = *inside == "." ? to_ : to_ / *inside;
    }
  }

 private:
  // A relative path stays as it is if both its folder and its target move.
  void move_text(std::string& text, const fs::path& folder, bool is_measured) {
    const std::optional<fs::path> own_folder = relative_to(from_, folder);
    std::vector<std::string> words = path_like_words(text);
    if (is_there(folder / text) || text.starts_with((from_ / "").native())) words.insert(words.begin(), text);
    std::size_t done = 0;
    for (const std::string& word : words) {
      const std::size_t place = text.find(word, done);
      const bool is_absolute = word.starts_with('/');
      const std::optional<fs::path> inside = relative_to(from_, folder / word);
      if (place == std::string::npos || word.empty()) continue;
      if (inside) named.push_back({*inside, own_folder.value_or("."), is_measured});
      const bool leaves = own_folder && (*own_folder / word).lexically_normal().native().starts_with("..");
      const bool enters = !own_folder && (word.find('/') != std::string::npos || is_there(folder / word));
      if (is_absolute ? !inside : !(inside ? leaves || enters : leaves)) continue;
      const std::string moved = (inside ? to_ / *inside : folder / word).lexically_normal();
      text.replace(place, word.size(), moved);
      done = place + moved.size();
    }
    text = with_root(std::move(text), from_, to_);
  }

  const fs::path& from_;
  const fs::path& to_;
};

}  // namespace

// By its name first, since a link in the tree may lead out of it.
std::optional<fs::path> relative_to(const fs::path& root, const fs::path& path) {
  std::error_code unreadable;
  const fs::path absolute = fs::absolute(path, unreadable);
  for (const fs::path& whole : {absolute.lexically_normal(), fs::weakly_canonical(absolute, unreadable)}) {
    const fs::path inside = (whole.has_filename() ? whole : whole.parent_path()).lexically_relative(root);
    if (!inside.empty() && *inside.begin() != "..") return inside;
  }
  return std::nullopt;
}

std::string with_root(std::string text, const fs::path& from, const fs::path& to) {
  const std::string& old = from.native();
  for (std::size_t place = 0; (place = text.find(old, place)) != std::string::npos; ++place) {
    const std::size_t end = place + old.size();
    const bool follows_flag = place >= 2 && text[place - 2] == '-' && is_around_path(text, place - 3);
    const bool starts_path = is_around_path(text, place - 1) || follows_flag;
    const bool ends_name = is_around_path(text, end) || text[end] == '/';
    if (!starts_path || !ends_name || text.compare(place, to.native().size(), to.native()) == 0) continue;
    text.replace(place, old.size(), to.native());
    place += to.native().size() - 1;
  }
  return text;
}

std::vector<std::string> path_like_words(std::string_view text) {
  constexpr std::size_t longest_name = 255;
  std::vector<std::string> words;
  for (std::size_t first = 0;
       (first = text.find_first_not_of(around_paths, first)) != std::string_view::npos;) {
    const std::string_view word = text.substr(first, text.find_first_of(around_paths, first) - first);
    if (word.size() <= longest_name && !word.starts_with('-')) words.emplace_back(word);
    first += word.size();
  }
  return words;
}

std::vector<NamedPath> relocate(Plan& plan, const fs::path& from, const fs::path& to) {
  Relocator relocator(from, to);
  relocator.move(plan.allocators);
  for (WorkloadPlan& workload : plan.workloads) {
    std::visit([&](auto& kind) { relocator.move_kind(kind); }, workload.kind);
    relocator.move(workload.allocators);
    if (workload.builds) relocator.move(workload.builds->timed);
    if (workload.builds && workload.builds->twin) relocator.move(workload.builds->twin->library, true);
    for (fs::path& path : workload.input_paths) relocator.move_unless_there(path);
  }
  return relocator.named;
}

}  // namespace heapsoak
