#include "runtimes/shared/holders.hpp"

#include <gmock/gmock.h>

#include "runtimes/jvm/attach.hpp"
#include "runtimes/node/heap_snapshot.hpp"

namespace heapsoak::runtimes {
namespace {

using testing::ElementsAre;

std::vector<std::string> holders_between(std::string_view before, std::string_view after) {
  std::vector<std::string> paths;
  for (const Holder& each : growing_holders({{{1, parse_paths(before)}, {2, parse_paths(after)}}}))
    paths.push_back(each.path);
  return paths;
}

TEST(Holder, IsTheContainerThatGainsObjects) {
  EXPECT_THAT(
      holders_between(
          "9000\t1\tM\n8000\t1\tM\t.a\n7000\t10\tM\t.a\t[…]\n6000\t10\tM\t.a\t[…]\t.text\n900000\t1\tfull\n",
          "90000\t1\tM\n89000\t1\tM\t.a\n88000\t99\tM\t.a\t[…]\n80000\t99\tM\t.a\t[…]\t.text\n900000\t1\tfull\n"),
      ElementsAre("M.a"));
}

TEST(Holder, MayBeAnElementOrOneOfSeveral) {
  EXPECT_THAT(holders_between("5000\t1\tC\n5000\t3\tC\t[…]\n",
                              "50000\t1\tC\n50000\t3\tC\t[…]\n45000\t90\tC\t[…]\t[…]\n"),
              ElementsAre("C[…]"));
  EXPECT_THAT(holders_between("5000\t1\tS\n", "95000\t1\tS\n30000\t1\tS\t.a\n60000\t1\tS\t.b\n"),
              ElementsAre("S.b", "S.a"));
  EXPECT_THAT(growing_holders({{{1, parse_paths("9000\t1\tM\n")}}}), testing::IsEmpty());
}

TEST(NodeSnapshot, ThatIsCutShortOrWrongGivesNothing) {
  const std::string start =
      R"({"snapshot":{"meta":{"node_fields":["type","name","id","self_size","edge_count"]}},"nodes":[3,0,1,9000,1],)";
  for (const std::string& text :
       {std::string(), start, start + R"("edges":[2,0,55],"strings":["a"]})",
        start + R"("edges":[],"strings":["a"]})", start + R"("edges":[2,0,0],"strings":[)"})
    EXPECT_THAT(node::walk_snapshot(text), testing::IsEmpty());
}

TEST(JavaHistogram, LeavesOutFillers) {
  EXPECT_EQ(
      jvm::live_bytes_in(
          "   1:  10  5000  [B (java.base)\n   2:  1  700  [Ljdk.internal.vm.FillerElement; (java.base)\nTotal  11  5700\n"),
      Figure(5000));
  EXPECT_FALSE(jvm::live_bytes_in("   1:  10  5000  [B"));
}

}  // namespace
}  // namespace heapsoak::runtimes
