#include <gmock/gmock.h>

#include "export/document/document.hpp"
#include "export/document/flame_graph.hpp"
#include "export/findings/sentences.hpp"
#include "record/encoding.hpp"

namespace heapsoak::test {
namespace {

TEST(Document, WrapsSentencesButNoCommandAndNoFigure) {
  const doc::Blocks blocks{doc::Sentence{"It rose by about 12.5 MiB, so `heapsoak accept it` now."},
                           doc::Verbatim{"Run", "heapsoak explain --allocators glibc", true}};
  EXPECT_EQ(
      doc::as_text(blocks, 22),
      "It rose by about\n  12.5 MiB, so\n  `heapsoak accept it`\n  now.\nRun:\n    heapsoak explain --allocators glibc\n");
}

TEST(Document, LeavesOutColumnsThatTellNothingAndBlocksOfOtherMedia) {
  const doc::Blocks blocks{doc::Sheet{{{"a", "b", "c"}, {"1", "-", "-"}, {"2", "", "3"}}, "lrr"},
                           {doc::Sentence{"detail"}, doc::files}};
  EXPECT_EQ(doc::as_text(blocks, 0), "a  c\n1  -\n2  3\n\n");
}

TEST(Document, GoesOnWithAWideTableBelow) {
  doc::Sheet sheet{{{"name", "first", "second"}, {"a", "1", "2"}}, "lrr"};
  EXPECT_EQ(doc::as_text({sheet}, 15), "name  first\na         1\n\nname  second\na          2\n\n");
  sheet.may_lose_last_column = true;
  EXPECT_EQ(doc::as_text({sheet}, 15), "name  first\na         1\n\n");
}

TEST(FlameGraph, FoldsRecursion) {
  const Site site{
      .growth_bytes = 1,
      .frames = {"leaf (a.c:1)", "f (a.c:2)", "g (a.c:5)", "f (a.c:3)", "f (a.c:3)", "main (a.c:9)"}};
  std::vector<std::string> frames;
  for (const FlameBox& box : flame_graph({site})) frames.push_back(box.frame);
  EXPECT_THAT(frames, testing::ElementsAre("main (a.c:9)", "f (a.c:2)", "leaf (a.c:1)"));
}

TEST(Findings, AreToldFromTheirStoredFiguresOrElseFromTheirStoredMessage) {
  ProcessState state;
  state.standing = {
      {.kind = FindingKind::leak,
       .process = "api",
       .before_restart = true,
       .growth = GrowthFigures{.what = Grown::live_bytes, .from = mib, .to = 3 * mib, .seconds = 60}},
      {.kind = FindingKind::leak, .message = "As a release before told it."}};
  const std::vector<Finding> read = encoding::decode<ProcessState>(encoding::encode(state)).standing;
  EXPECT_EQ(
      wording::message_of(read.at(0)),
      "Before a restart: In api, live bytes rose by 120 MiB an hour: from 1.00 MiB to 3.00 MiB in 60.0 s.");
  EXPECT_EQ(wording::message_of(read.at(1)), "As a release before told it.");
}

}  // namespace
}  // namespace heapsoak::test
