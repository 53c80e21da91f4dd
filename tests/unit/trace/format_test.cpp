#include <gmock/gmock.h>

#include <numeric>

#include "support/made_program.hpp"
#include "support/property.hpp"
#include "support/sandbox.hpp"

namespace heapsoak::trace {
namespace {

using test::lines_of;
using test::MadeProgram;
using test::requests_in;
using test::summary_of;
using testing::ElementsAre;
using testing::HasSubstr;
using enum RequestKind;

TEST(Format, GivesBackEveryRequestWithItsThreadAndTime) {
  const test::Sandbox folder;
  test::check_property(
      [&](std::uint64_t seed) {
        const MadeProgram program(seed, *rc::gen::inRange(0, 3000), *rc::gen::inRange(1, 40),
                                  *rc::gen::inRange(0, 48));
        write_trace(program, folder / "t");
        RC_ASSERT(requests_in(folder / "t") == program.expected);
        const Summary summary = summary_of(folder / "t");
        RC_ASSERT(summary.ending == Ending::complete);
        RC_ASSERT(summary.bytes == fs::file_size(folder / "t"));
        RC_ASSERT(summary.totals.requests == program.expected.size());
        RC_ASSERT(summary.totals.threads == program.threads_seen);
        RC_ASSERT(summary.totals.live_bytes == program.live_bytes);
        RC_ASSERT(summary.totals.peak_live_bytes == program.peak_live_bytes);
        RC_ASSERT(summary.totals.unmatched_frees + summary.totals.missed_frees == 0U);
      },
      100);
}

TEST(Format, HoldsTheLargestChunksOfTheWidestValues) {
  const test::Sandbox folder;
  const MadeProgram program(1, 20 * most_chunk_steps, 1, 47);
  write_trace(program, folder / "t");
  EXPECT_TRUE(requests_in(folder / "t") == program.expected);
  // Slots are reused, so a replay's table follows the live blocks.
  EXPECT_LE(summary_of(folder / "t").totals.slots, 600);
}

TEST(Format, ATraceCutAtAnyByteIsGoodUpToItsLastWholeChunk) {
  const test::Sandbox folder;
  const MadeProgram program(2, 400, 3, 12);
  write_trace(program, folder / "t");
  std::set<std::size_t> lengths;
  for (std::size_t bytes = fs::file_size(folder / "t") - 1; bytes >= sizeof(FileHeader); --bytes) {
    fs::resize_file(folder / "t", bytes);
    ASSERT_EQ(summary_of(folder / "t").ending, Ending::none) << bytes;
    const auto requests = requests_in(folder / "t");
    ASSERT_TRUE(std::equal(requests.begin(), requests.end(), program.expected.begin())) << bytes;
    ASSERT_EQ(summary_of(folder / "t").totals.requests, requests.size());
    lengths.insert(requests.size());
  }
  EXPECT_GE(lengths.size(), 4);
  EXPECT_THAT(gaps_of({}, Ending::none), ElementsAre(HasSubstr("cut short")));
}

TEST(Format, NoChangedByteOfAChunkGoesUnnoticed) {
  const test::Sandbox folder;
  write_trace(MadeProgram(3, 200, 3, 12), folder / "whole");
  const std::string whole = folder.read("whole");
  for (std::size_t at = sizeof(FileHeader); at < whole.size(); ++at) {
    std::string damaged = whole;
    damaged[at] = static_cast<char>(damaged[at] ^ 1 << at % 8);
    ASSERT_THAT(test::error_of([&] { summary_of(folder.write("t", damaged)); }),
                HasSubstr("t is damaged after byte"))
        << at;
  }
  EXPECT_THAT(test::error_of([&] { summary_of(folder.write("t", whole + whole)); }),
              HasSubstr(fmt::format("`head -c {}` gives the part that is good", whole.size())));
}

TEST(Format, RefusesOtherFilesAndNewerFormats) {
  const test::Sandbox folder;
  for (const char* text : {"", "1: malloc 0x10 16\n1: free 0x10\n"})
    EXPECT_THAT(test::error_of([&] { summary_of(folder.write("t", text)); }), HasSubstr("is not a trace"));
  write_trace(MadeProgram(4, 10, 1, 8), folder / "t");
  std::string newer = folder.read("t");
  newer[magic.size()] = format_version + 1;
  EXPECT_THAT(test::error_of([&] { summary_of(folder.write("t", newer)); }), HasSubstr("use a newer one"));
}

// Never write this file again: it stands for what users have stored.
TEST(Format, ReadsAStoredTraceOfFormat1) {
  const fs::path stored = test::source_dir() / "tests/unit/trace/format-1.trace";
  EXPECT_THAT(lines_of(stored), ElementsAre("t0 malloc b0 16", "t1 calloc b1 70000 @5",
                                            "t1 aligned b2 100 /64 @5", "t0 realloc b1 5000000000 @305",
                                            "t1 free b0 @305", "t2 malloc b3 0 @305", "t0 free b1 @1305"));
  const Summary summary = summary_of(stored);
  EXPECT_EQ(summary.origin, Origin::android);
  EXPECT_EQ(summary.ending, Ending::complete);
  EXPECT_EQ(summary.totals, (Totals{7, 1305, 3, 2, 3, 100, 5'000'000'116, 1, 0}));
}

class LedgerOf : public testing::Test {
 protected:
  Totals write(const std::vector<Request>& requests) {
    for (const Request& request : requests) ledger.take(request);
    ledger.writer().flush();
    return summary_of(folder / "t").totals;
  }

  test::Sandbox folder;
  Ledger ledger = test::ledger_for(folder / "t");
};

TEST_F(LedgerOf, FailedRequestsLeavesNothing) {
  write({{.address = 16, .size = 8},
         {.size = 99},
         {.kind = free},
         {.kind = realloc, .old_address = 16, .size = 99},
         {.kind = realloc, .old_address = 16},
         {.kind = realloc, .address = 32, .size = 5}});
  EXPECT_THAT(lines_of(folder / "t"), ElementsAre("t0 malloc b0 8", "t0 free b0", "t0 malloc b1 5"));
}

TEST_F(LedgerOf, ALogWithGapsCountsThem) {
  const Totals totals = write({{.kind = free, .address = 16},
                               {.kind = realloc, .address = 32, .old_address = 48, .size = 5},
                               {.address = 32, .size = 7}});
  EXPECT_THAT(lines_of(folder / "t"), ElementsAre("t0 malloc b0 5", "t0 free b0", "t0 malloc b1 7"));
  EXPECT_EQ(totals.unmatched_frees, 2);
  EXPECT_EQ(totals.missed_frees, 1);
  EXPECT_EQ(totals.peak_live_bytes, 7);
}

TEST_F(LedgerOf, ThreadsThatFollowEachOtherSharesASeat) {
  std::vector<Request> requests{{.thread = 1, .address = 16}};
  for (std::uint64_t thread = 2; thread <= 100; ++thread)
    requests.insert(requests.end(),
                    {{.thread = thread, .address = 16 * thread}, {.kind = thread_end, .thread = thread}});
  const Totals totals = write(requests);
  EXPECT_EQ(totals.threads, 100);
  EXPECT_EQ(totals.seats, 2);
}

TEST_F(LedgerOf, TooManyThreadsAtOnceLosesNoRequest) {
  std::vector<Request> requests(most_seats + 10);
  for (std::uint64_t thread = 0; thread < requests.size(); ++thread)
    requests[thread] = {.thread = thread, .address = 16 + 16 * thread};
  const Totals totals = write(requests);
  EXPECT_EQ(totals.seats, most_seats);
  EXPECT_EQ(totals.threads, requests.size());
  EXPECT_EQ(requests_in(folder / "t").size(), requests.size());
}

TEST_F(LedgerOf, AProcessThatBecomesAnotherFreesItsBlocks) {
  write({{.thread = 1, .address = 16, .size = 8}, {.thread = 2, .address = 32, .size = 8}});
  ledger.start_over();
  const Totals totals = write({{.thread = 1, .address = 16, .size = 3}});
  EXPECT_EQ(totals.live_bytes, 3);
  EXPECT_EQ(totals.missed_frees, 0);
}

}  // namespace
}  // namespace heapsoak::trace
