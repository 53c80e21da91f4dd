#include <cstdio>

#include "allocators/list.hpp"

namespace heapsoak {
namespace {

int (*command)(int order, void* parameter) = nullptr;

constexpr int clean_all_buffers = 0;

// No function gives the version, but the library holds the text that TBB_VERSION=1 would print.
void write_version(VersionText& text) {
  const std::optional<Library> core = Library::containing(reinterpret_cast<const void*>(command));
  std::FILE* file = core ? std::fopen(core->path, "re") : nullptr;
  if (file == nullptr) return;
  std::array<char, 256> line;
  while (std::fgets(line.data(), line.size(), file) != nullptr) {
    if (std::sscanf(line.data(), "%*[a-zA-Z]: VERSION %79[0-9.]", text.data()) == 1) break;
  }
  std::fclose(file);
}

constexpr AllocatorAdapter adapter{
    .attach = [](const Library& provider) -> const void* {
      command = provider.find<int(int, void*)>("scalable_allocation_command");
      return reinterpret_cast<const void*>(command);
    },
    .write_version = write_version,
    .read_statistics = nullptr,
    .purge = [] { command(clean_all_buffers, nullptr); },
};

}  // namespace

constinit const KnownAllocator tbb_allocator{
    .name = "tbb",
    .libraries = {"libtbbmalloc_proxy.so.2"},
    .core_library = "libtbbmalloc",
    .debian_package = "libtbbmalloc2",
    .own_functions = {"scalable_malloc"},
    .setting_prefixes = {"TBB_"},
    .purge_call = "scalable_allocation_command(TBBMALLOC_CLEAN_ALL_BUFFERS, 0)",
    .size_classes = SizeClasses::unless_aligned,
    .adapter = adapter};

}  // namespace heapsoak
