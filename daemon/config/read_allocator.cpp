#include "config/read_allocator.hpp"

#include "base/text.hpp"
#include "config/files/find_allocator.hpp"

namespace heapsoak {

std::string parse_name(std::string_view text) {
  if (trim(text).empty()) fail("a name cannot be empty");
  if (text.size() > 1024) fail("a name can be at most 1,024 bytes long");
  return std::string(text);
}

std::string read_name(const Value& value) { return value.as(parse_name); }

Settings read_settings(const Value& value) {
  Settings settings;
  for (const Value& entry : value.entries()) {
    if (entry.key().empty() || entry.key().find('=') != std::string::npos) {
      entry.reject("a name cannot be empty or hold '='; write NAME: value");
    }
    if (entry.key().size() + entry.text().size() > 64 * kib)
      entry.reject("a value can be at most 64 KiB long");
    settings[entry.key()] = entry.text();
  }
  return settings;
}

void require_file(const fs::path& file, const std::string& where) {
  std::error_code error;
  const fs::file_status status = fs::status(file, error);
  if (error) fail("{}: {}: {}", where, file.string(), error.message());
  if (!fs::is_regular_file(status)) fail("{}: {} is not a file", where, file.string());
}

AllocatorPlan read_allocator(const Value& value) {
  std::vector<std::string> known(known_allocators.size());
  std::ranges::transform(known_allocators, known.begin(), &KnownAllocator::name);
  if (!value.is_map())
    return {.name = value.text(), .where = value.where(), .base = known[value.choice(known)]};
  value.allow_only({"name", "base", "library", "env"});
  AllocatorPlan allocator{.name = read_name(value.require("name")), .where = value.where()};
  const auto base = value.find("base");
  const auto library = value.find("library");
  if (base && library) library->reject("an allocator has `base` or `library`, not both");
  if (library) {
    allocator.library = library->path();
    allocator.where = library->where();
  } else if (base) {
    allocator.base = known[base->choice(known)];
  } else if (find_known_allocator(allocator.name) != nullptr) {
    allocator.base = allocator.name;
  } else {
    value.reject(
        fmt::format("'{}' needs `base`, which names a known allocator, or `library`", allocator.name));
  }
  if (const auto env = value.find("env")) {
    allocator.env = read_settings(*env);
    if (const auto preload = env->find("LD_PRELOAD"))
      preload->reject("name the allocator's file with `library` instead");
  }
  return allocator;
}

void resolve(AllocatorPlan& allocator) {
  if (allocator.base.empty()) return require_file(allocator.library, allocator.where);
  const KnownAllocator& known = *find_known_allocator(allocator.base);
  const std::optional<fs::path> library = locate(known);
  if (!library) fail("{}: {} is not installed; {}", allocator.where, known.name, how_to_install(known));
  allocator.library = *library;
}

}  // namespace heapsoak
