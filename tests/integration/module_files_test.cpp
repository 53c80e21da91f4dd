// Modules as users build them, with libraries of their own.
#include <gmock/gmock.h>

#include "support/soak.hpp"

namespace heapsoak::test {
namespace {

TEST(ModuleFiles, FindTheirLibrariesByOrigin) {
  const Sandbox folder;
  fs::create_directory(folder / "lib");
  folder.write("codec.c", "#include <stdlib.h>\nint decode(void) { free(malloc(10)); return 0; }\n");
  folder.write("soak.c", "int decode(void);\nint heapsoak_call(void) { return decode(); }\n");
  compile_library(folder, {"codec.c", "-o", "lib/libcodec.so"});
  for (const std::string origin : {"$ORIGIN", "${ORIGIN}"}) {
    compile_library(folder, {"soak.c", "-o", "soak.so", "-Llib", "-lcodec", "-Wl,-rpath," + origin + "/lib"});
    fs::remove_all(folder / "out");
    const SoakOutcome run = soak_in(folder, "workloads: [{name: codec, module: ./soak.so}]\n",
                                    "--checks budget --calls 50 --allocators glibc");
    ASSERT_EQ(run.status, 0) << origin << run.err;
    EXPECT_EQ(run.cell("codec")["allocations"], 50);
  }
}

TEST(ModuleFiles, ThatFindLibrariesByOriginAreSwappedLikeAnyOther) {
  const auto build = [](const Sandbox& folder, const std::string& body) {
    folder.write("soak.c", "int decode(void);\nint heapsoak_call(void) { return " + body + "; }\n");
    compile_library(folder,
                    {"soak.c", "-o", "new.so", "-Llib", "-lcodec", "-Wl,-rpath,/none:$ORIGIN/../bin/../lib"});
    folder.write("bin/soak.so", folder.read("new.so"));
  };
  LiveSoak live("serve", "workloads: [{name: codec, module: bin/soak.so, rate: 500}]", "--allocators glibc",
                [&](const Sandbox& folder) {
                  fs::create_directory(folder / "lib");
                  fs::create_directory(folder / "bin");
                  folder.write("codec.c",
                               "#include <stdlib.h>\nint decode(void) { free(malloc(10)); return 0; }\n");
                  compile_library(folder, {"codec.c", "-o", "lib/libcodec.so"});
                  build(folder, "decode()");
                });
  const auto workers = live.workers();
  build(live.folder(), "decode() + decode()");
  ASSERT_TRUE(live.reload());
  EXPECT_TRUE(eventually([&] { return live.cell("codec")["allocations_per_call"] == 2; }))
      << live.program().err();
  EXPECT_EQ(live.workers(), workers);
}

TEST(ModuleFiles, WhoseCodeNamesOriginStayInPlace) {
  const Sandbox folder;
  folder.write("plugin.c", "int answer;\n");
  folder.write(
      "soak.c",
      "#include <dlfcn.h>\nint heapsoak_call(void) { return !dlopen(\"$ORIGIN/plugin.so\", RTLD_NOW); }\n");
  compile_library(folder, {"plugin.c", "-o", "plugin.so"});
  compile_library(folder, {"soak.c", "-o", "soak.so"});
  const std::string flags = "--checks budget --calls 5 --allocators glibc";
  const SoakOutcome refused =
      soak_in(folder, "workloads: [{name: a, module: soak.so, reload_every: 2}]", flags);
  EXPECT_THAT(refused.err, testing::HasSubstr("cannot be reloaded"));
  EXPECT_EQ(soak_in(folder, "workloads: [{name: a, module: soak.so}]", flags).status, 0);
}

}  // namespace
}  // namespace heapsoak::test
