#include "trace/import/import.hpp"

#include <gmock/gmock.h>

#include "support/program.hpp"
#include "support/traces.hpp"

namespace heapsoak::trace {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

class Importing : public testing::Test {
 protected:
  Import convert_file(const std::string& name) {
    const Descriptor file(::open((folder / name).c_str(), O_RDONLY | O_CLOEXEC));
    return import_log(file.get(), name, folder / "t");
  }
  Import convert(const std::string& text) { return convert_file(folder.write("log", text).filename()); }
  std::vector<std::string> lines(const std::string& name = "t") { return test::lines_of(folder / name); }
  std::string refusal(const std::string& text) {
    return test::error_of([&] { convert(text); });
  }
  void shell(const std::string& line) {
    ASSERT_EQ(test::run_program({"sh", "-c", line}, folder.path()).status, 0) << line;
  }

  test::Sandbox folder;
};

const std::string android_text =
    "7: malloc 0xa0 16\n8: calloc 0xb0 3 10\n8: memalign 0xc0 64 100\n7: realloc 0xd0 0xb0 50\n8: free 0xa0\n"
    "8: free 0x0\n8: thread_done 0x0\n8: realloc 0xa0 0x0 4\n7: free 0xf0\n";
const auto android_lines = ElementsAre("t0 malloc b0 16", "t1 calloc b1 30", "t1 aligned b2 100 /64",
                                       "t0 realloc b1 50", "t1 free b0", "t2 malloc b3 4");

TEST_F(Importing, ReadsAndroid) {
  const Import done = convert(android_text);
  EXPECT_EQ(done.origin, Origin::android);
  EXPECT_THAT(lines(), android_lines);
  const ImportedProcess& process = done.processes.at(0);
  EXPECT_EQ(process.events, 9);
  EXPECT_EQ(process.totals.peak_live_bytes, 166);
  EXPECT_EQ(process.totals.live_bytes, 154);
  EXPECT_EQ(process.totals.unmatched_frees, 1);
  EXPECT_EQ(process.totals.seconds(), std::nullopt);
}

TEST_F(Importing, ReadsAndroidsTimes) {
  convert(
      "1: malloc 0xa0 16 9000000000 9000000100\n2: free 0xa0 9250000000 9250000100\n2: thread_done 0x0 0 0\n"
      "1: malloc 0xa0 8 9100000000 9100000100 4096\n");
  EXPECT_THAT(lines(), ElementsAre("t0 malloc b0 16", "t1 free b0 @250", "t0 malloc b1 8 @250"));
}

TEST_F(Importing, ReadsMtrace) {
  const Import done = convert(
      "= Start\n@ ./a b] c:[0x1169] + 0x10 0x20\n@ /lib/libc.so.6:(strdup+1a)[0x9e9aa] + 0x40 0\n+ (nil) "
      "0xffffffffffffffff\n"
      "@ [0x11] < 0x10\n@ [0x11] > 0x80 0x100\n! 0x80 0x7fffffffffffffff\n- 0x40\n= End\n");
  EXPECT_EQ(done.origin, Origin::mtrace);
  EXPECT_THAT(lines(), ElementsAre("t0 malloc b0 32", "t0 malloc b1 0", "t0 realloc b0 256", "t0 free b1"));
}

TEST_F(Importing, ReadsHeaptrack) {
  const Import done = convert(
      "v 10400 3\nx 6 /bin/a\nX a 'two\nlines'\nI 1000 5e0000\nm 1 -\nt 7f00 0\n+ 11c00 1 55d0\nc a\nR "
      "300\n- 55d0\n");
  EXPECT_EQ(done.origin, Origin::heaptrack);
  EXPECT_THAT(lines(), ElementsAre("t0 malloc b0 72704", "t0 free b0 @10"));
}

TEST_F(Importing, ReadsLogAllocWithATraceForEachProcess) {
  const Import done = convert(
      "5 5 malloc(32)=0x70\n5 6 calloc(2,8)=0x80\n9 9 posix_memalign(256,10)=0x70\n5 5 jemalloc_stats()\n"
      "5 5 realloc(0x70,64)=0x90\n5 5 free(0x80)\n9 9 valloc(1)=0x1000\n");
  EXPECT_EQ(done.origin, Origin::logalloc);
  EXPECT_EQ(done.processes.size(), 2);
  EXPECT_THAT(lines(), ElementsAre("t0 malloc b0 32", "t1 calloc b1 16", "t0 realloc b0 64", "t0 free b1"));
  EXPECT_THAT(lines("t.1"), ElementsAre("t0 aligned b0 10 /256", "t0 aligned b1 1 /4096"));
}

TEST_F(Importing, ReadsLogAllocsSlots) {
  convert("1 1 malloc(32)=#0\n1 1 realloc(#0,64)=#0\n1 2 aligned_alloc(16,16)=#1\n1 1 free(#0)\n");
  EXPECT_THAT(lines(),
              ElementsAre("t0 malloc b0 32", "t0 realloc b0 64", "t1 aligned b1 16 /16", "t0 free b0"));
}

TEST_F(Importing, ReadsTextHoweverItWasSaved) {
  folder.write("log", android_text);
  for (const char* command :
       {"gzip <log", "bzip2 <log", "xz <log", "zstd -q <log", "tar cz log",
        "python3 -m zipfile -c z log; cat z", "head -4 log | gzip; tail -n +5 log | gzip",
        "sed 's/$/\\r/' log", "head -c -1 log", "printf '\\357\\273\\277\\n'; sed G log"}) {
    SCOPED_TRACE(command);
    shell(fmt::format("rm -f t; ({}) >saved", command));
    convert_file("saved");
    EXPECT_THAT(lines(), android_lines);
  }
}

TEST_F(Importing, RefusesADamagedOrAmbiguousArchive) {
  shell(
      "seq 1 50000 | sed 's/.*/1: malloc 0x&0 &/' >log; cp log other; gzip <log | head -c 100000 >cut; tar "
      "cf two log other");
  EXPECT_THAT(test::error_of([&] { convert_file("cut"); }), StartsWith("cut: cannot unpack it"));
  EXPECT_THAT(test::error_of([&] { convert_file("two"); }), HasSubstr("more than one file"));
  EXPECT_FALSE(fs::exists(folder / "t"));
}

TEST_F(Importing, NamesTheLineThatItCannotReadAndLeavesTheOutputAlone) {
  folder.write("t", "earlier");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"1: malloc 0x10 16\n\n1: malloc 0x20\n", "the line ends where a size should be"},
      {"1: malloc 0x10 16\n\n1: malloc 0x20 -4\n", "'-4' stands where a size should be"},
      {"1: malloc 0x10 16\n\n1: malloc 0x20 99999999999999999999\n", "where a size should be"},
      {"1: malloc 0x10 16\n\n1: calloc 0x20 4294967296 4294967296\n", "no allocation of that size"},
      {"1: malloc 0x10 16\n\n1: memalign 0x20 18446744073709551615 1\n", "no allocation of that alignment"},
      {"1: malloc 0x10 16\n\n1: brk 0x20\n", "there is no function 'brk'"},
      {"= Start\n+ 0x10 0x1\n> 0x20 0x2\n", "must follow a '<'"},
      {"= Start\n< 0x10\n- 0x20\n", "must follow the '<'"},
      {"v 10400 3\n+ 1 1 10\n- 10 20\n", "the line's end"},
      {"1 1 malloc(1)=#1\n2 2 malloc(1)=#1\n1 1 malloc(1\n", "')' should be"}};
  for (const auto& [text, cause] : cases) {
    EXPECT_THAT(refusal(text), AllOf(StartsWith("log:3: "), HasSubstr(cause)));
    EXPECT_EQ(folder.read("t"), "earlier");
    EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 2);
  }
}

TEST_F(Importing, SaysWhatElseAFileIs) {
  EXPECT_THAT(refusal("\n \n"), HasSubstr("is empty"));
  EXPECT_THAT(refusal("time,bytes\n"), HasSubstr("no known log starts with 'time,bytes'"));
  EXPECT_THAT(refusal(std::string("\177ELF\0\0", 6)), HasSubstr("not text"));
  EXPECT_THAT(refusal("= Start\n= End\n"), HasSubstr("holds no allocation"));
  EXPECT_THAT(refusal("v 10400 3\nX a\ns 1 a\na 10 1\n+ 0\n"), HasSubstr("heaptrack --raw"));
  EXPECT_THAT(refusal("v 10400 4\n"), HasSubstr("its format is 4"));
  convert(android_text);
  EXPECT_THAT(refusal(folder.read("t")), HasSubstr("a trace already"));
}

}  // namespace
}  // namespace heapsoak::trace
