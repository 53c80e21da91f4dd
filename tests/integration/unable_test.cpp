// A crash is put down to the allocator only where a block is seen to pass between two of them.
#include <gmock/gmock.h>

#include "support/soak.hpp"

namespace heapsoak::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* plugin_source = R"(#include <stdlib.h>
void* make(size_t size) { return calloc(1, size); }
void drop(void* block) { free(block); })";

// Its argument says who allocates and who frees, and what follows.
constexpr const char* host_source = R"(#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
static void leave(int signal) { _exit(signal); }
int main(int count, char** words) {
  void* plugin = dlopen("./plugin.so", RTLD_NOW | RTLD_DEEPBIND);
  void* (*make)(size_t) = strstr(words[1], "plugin-to") ? dlsym(plugin, "make") : malloc;
  void (*drop)(void*) = strstr(words[1], "to-plugin") ? dlsym(plugin, "drop") : free;
  if (strstr(words[1], "handled")) signal(SIGABRT, leave), signal(SIGSEGV, leave);
  if (strstr(words[1], "forked") && fork() != 0) return wait(NULL) < 0;
  for (int round = 0; round < 5000; ++round) drop(memset(make(100 + round), 0, 100));
  if (strstr(words[1], "wild")) drop(words[1] + 1);
  if (strstr(words[1], "twice")) { void* block = make(40); drop(block); drop(block); }
  if (strstr(words[1], "segv")) raise(SIGSEGV);
})";

constexpr const char* early_source = R"(#include <stdlib.h>
void* mallocx(size_t, int);
void dallocx(void*, int);
void churn(int mixes) {
  for (int round = 0; round < 5000; ++round) mixes ? free(mallocx(100, 0x40)) : dallocx(mallocx(100, 0), 0);
}
__attribute__((constructor)) static void begin(void) { churn(getenv("AT_ONCE") != NULL); })";

constexpr const char* linked_source = R"(#include <signal.h>
#include <stdlib.h>
void churn(int mixes);
int main(int count, char** words) { free(malloc(1)); churn(count == 1); if (count > 1) raise(SIGSEGV); })";

class Unable : public testing::Test {
 protected:
  void build(const char* library, const char* program, const Words& links = {}) {
    folder_.write("plugin.c", library);
    folder_.write("host.c", program);
    compile_library(folder_, {"-fno-builtin", "plugin.c", "-o", "plugin.so"});
    Words words{"cc", "-fno-builtin", "host.c", "-o", "host", "-Wl,--no-as-needed"};
    words.insert(words.end(), links.begin(), links.end());
    ASSERT_EQ(run_program(words, folder_.path()).status, 0);
  }

  SoakOutcome run(const Words& command, const std::string& flags = "") {
    fs::remove_all(folder_ / "out");
    return exec_in(folder_, "--checks budget" + flags, command);
  }

  static void expect_unable(const SoakOutcome& outcome, const std::string& own, const char* cause) {
    ASSERT_EQ(outcome.status, 0) << outcome.out << outcome.err;
    Words unable;
    for (const Json& cell : outcome.cells()) {
      EXPECT_THAT(kinds(cell), IsEmpty());
      if (cell["state"] != "unable") continue;
      unable.push_back(cell["allocator"]);
      EXPECT_EQ(cell["verdict"], "skipped");
      EXPECT_THAT(cell["notes"].dump(), HasSubstr(cause));
    }
    EXPECT_THAT(unable, AllOf(Contains("tcmalloc"), testing::Not(Contains(own)))) << outcome.out;
  }

  static void expect_crashes(const SoakOutcome& outcome) {
    ASSERT_EQ(outcome.status, 1) << outcome.out << outcome.err;
    for (const Json& cell : outcome.cells())
      EXPECT_THAT(kinds(cell), ElementsAre("crash")) << cell["allocator"];
  }

  Sandbox folder_;
};

TEST_F(Unable, IsAPluginWithDeepBindingThatSharesBlocks) {
  build(plugin_source, host_source);
  for (const char* how :
       {"host-to-plugin", "plugin-to-host", "host-to-plugin,handled", "host-to-plugin,forked"})
    expect_unable(run({"./host", how}), "glibc", "RTLD_DEEPBIND");
  const SoakOutcome wrapped = run({"sh", "-c", "./host host-to-plugin; exit $?"});
  expect_unable(wrapped, "glibc", "RTLD_DEEPBIND");
  EXPECT_THAT(folder_.read("out/junit.xml"), HasSubstr("<skipped"));
  EXPECT_EQ(heapsoak_in(folder_, "report out").out, wrapped.out);
}

TEST_F(Unable, IsNoOtherCrashBesideSuchAPlugin) {
  build(plugin_source, host_source);
  for (const char* how : {"plugin-to-plugin,segv", "plugin-to-plugin,twice", "plugin-to-plugin,wild"})
    expect_crashes(run({"./host", how}));
}

TEST_F(Unable, IsNotAProgramThatCrashesBareToo) {
  build(plugin_source, host_source, {"-l:libjemalloc.so.2"});
  expect_crashes(run({"./host", "host-to-plugin"}, " --allocators jemalloc,tcmalloc"));
}

TEST_F(Unable, IsALinkedJemallocThatAConstructorUses) {
  build(early_source, linked_source, {"./plugin.so", "-l:libjemalloc.so.2"});
  expect_unable(run({"./host"}), "jemalloc", "mallocx");
  expect_unable(run({"./host"}, " --env AT_ONCE=1"), "jemalloc", "mallocx");
  expect_crashes(run({"./host", "keeps-them-apart"}));
}

TEST_F(Unable, InEveryCellIsExit2) {
  build(plugin_source, host_source);
  const SoakOutcome outcome = run({"./host", "host-to-plugin"}, " --allocators jemalloc,tcmalloc");
  EXPECT_EQ(outcome.status, 2) << outcome.out;
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("no cell can run"), HasSubstr("RTLD_DEEPBIND")));
}

}  // namespace
}  // namespace heapsoak::test
