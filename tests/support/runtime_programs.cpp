#include "support/runtime_programs.hpp"

#include <map>

namespace heapsoak::test {
namespace {

fs::path source_of(const std::string& file) { return source_dir() / "tests/programs/runtimes" / file; }

void build(const Sandbox& folder, const std::string& script, const std::string& file) {
  const Outcome built = run_program({"sh", "-ec", script, source_of(file)}, folder.path());
  if (built.status != 0) throw std::runtime_error(built.err);
}

}  // namespace

Words runtime_program(const Sandbox& folder, const std::string& file, const Words& arguments) {
  const fs::path source = source_of(file);
  const fs::path built = folder / source.stem();
  const std::map<std::string, Words> starts{
      {".go", {built}},           {".java", {"java", "-Xmx200m", "-cp", folder.path(), source.stem()}},
      {".cjs", {"node", source}}, {".py", {"/usr/bin/python3", source}},
      {".rb", {"ruby", source}},  {".php", {"php", source}}};
  if (source.extension() == ".go" && !fs::exists(built))
    build(folder, R"(go build -ldflags='-s -w' "$0")", file);
  if (source.extension() == ".java" && !fs::exists(built.string() + ".class"))
    build(folder, R"(javac -d . "$0")", file);
  Words words = starts.at(source.extension());
  words.insert(words.end(), arguments.begin(), arguments.end());
  return words;
}

fs::path with_built_in(const Sandbox& folder, const std::string& allocator) {
  const std::map<std::string, std::string> links{
      {"jemalloc", "-l:libjemalloc_pic.a"},
      {"tcmalloc", "-l:libtcmalloc_minimal.a -lstdc++"},
      {"prefixed", "-DALLOCATE=_rjem_malloc -DRELEASE=_rjem_free -Wl,--gc-sections prefixed.a"}};
  if (allocator == "prefixed") {
    build(
        folder,
        R"sh(nm -D --defined-only "$(cc -print-file-name=libjemalloc.so)" | awk '$3 !~ /^_Z/ { print $3, "_rjem_" $3 }' > names
                       objcopy --redefine-syms=names "$(cc -print-file-name=libjemalloc_pic.a)" prefixed.a)sh",
        "");
  }
  build(folder, R"(cc -O2 -g -fno-builtin -pthread "$0" )" + links.at(allocator) + " -lm -o " + allocator,
        "own_allocator.c");
  return folder / allocator;
}

}  // namespace heapsoak::test
