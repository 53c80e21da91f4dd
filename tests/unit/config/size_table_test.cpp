#include "config/pattern/size_table.hpp"

#include <gmock/gmock.h>

#include "config/pattern/compiled_pattern.hpp"
#include "config/read_plan.hpp"
#include "support/sandbox.hpp"

namespace heapsoak {
namespace {

using testing::HasSubstr;
using Weights = std::map<std::uint64_t, double>;

Weights read(const std::string& text, const std::optional<std::string>& weight = {}) {
  Weights weights;
  for (const pattern::WeightedRange& each : read_size_table(text, weight))
    weights[each.range.least] = each.weight;
  return weights;
}

TEST(SizeTable, IsReadHoweverItWasSaved) {
  for (const char* text : {
           "16, 2.5, 7\n2048, 1e-1, 9\n",
           "\xEF\xBB\xBFsize,rate\r\n16,2.5\r\n\r\n2048,0.1",
           "Sizes in production, 2024\n\nsize;rate\n16;2,5\n2.048;0,1\n",
           "# size rate\n16 2.5\n# rare\n2048 0.1\n",
           "size\tcount\n16 B\t2.5\n2 KiB\t0.1\n",
           "\"size\",\"rate\"\n\"16\",\"2.5\"\n\"2,048\",\"0.1\"\n",
           "rate,Size (bytes)\n2.5,16\n0.1,2048\n",
           "live,Rate,size\n7,2.5,16\n9,0.1,2048\n",
           ",size,rate\n0,16,2.5\n1,2048,0.1\n",
           "class,size,name,rate\nsmall,16,x,2.5\nlarge,2048,y,0.1\n",
           "size (KiB),rate\n0.015625,2.5\n2,0.1\n",
           "size,rate\n2048,0.1\n16,2\nsize,rate\n16,0.5\n64,0\n",
       }) {
    EXPECT_EQ(read(text), (Weights{{16, 2.5}, {2048, 0.1}})) << text;
  }
}

TEST(SizeTable, ABareListCountsEachLineOnce) {
  EXPECT_EQ(read("16\n32\n16\n"), (Weights{{16, 2}, {32, 1}}));
  EXPECT_EQ(read("size\n16\n32\n16\n"), (Weights{{16, 2}, {32, 1}}));
}

TEST(SizeTable, WeightsAreChosenByNameOrNumber) {
  EXPECT_EQ(read("16,1,7\n32,2,9\n", "live"), (Weights{{16, 7}, {32, 9}}));
  EXPECT_EQ(read("16,1,7\n32,2,9\n", "3"), (Weights{{16, 7}, {32, 9}}));
  EXPECT_EQ(read("size,made,Held\n16,1,7\n32,2,9\n", "held"), (Weights{{16, 7}, {32, 9}}));
}

TEST(SizeTable, AFaultIsNamedWithItsLine) {
  const auto error = [](const std::string& text, const std::optional<std::string>& weight = {}) {
    return test::error_of([&] { read(text, weight); });
  };
  EXPECT_EQ(error(""), "no row holds a size");
  EXPECT_EQ(error("size,rate\n"), "no row holds a size");
  EXPECT_EQ(error("16,0\n"), "every weight is 0");
  EXPECT_EQ(error("16,1\n3x,1\n64,1\n"), "line 2, column 'size': '3x' is not a number");
  EXPECT_EQ(error("size,rate\n3x,1\n64,1\n"), "line 2, column 'size': '3x' is not a number");
  EXPECT_EQ(error("16,1\n32,\n"), "line 2, column 'rate': '' is not a number");
  EXPECT_EQ(error("16,n/a,1\n32,2,1\n"), "line 1, column 'rate': 'n/a' is not a number");
  EXPECT_EQ(error("16,1\n32,-1\n"), "line 2, column 'rate': '-1' is negative");
  EXPECT_EQ(error("16.5,1\n"), "line 1, column 'size': '16.5' is not a whole number of bytes");
  EXPECT_THAT(error("16,1\n32,1\n1,024,1\n"), HasSubstr("line 3 has 3 cells"));
  EXPECT_THAT(error("#DIV/0!,1\n32,1\n"), HasSubstr("line 1, column 'size': '#DIV/0!'"));
  EXPECT_THAT(error("size,made,held\n16,1,2\n"),
              HasSubstr("could be in 'made' or 'held'; choose with `weight`"));
  EXPECT_THAT(error("16;1.500\n"), HasSubstr("could have decimals or thousands"));
  EXPECT_THAT(error("16,1,2\n", "life"), HasSubstr("did you mean 'live'?"));
  EXPECT_THAT(error("16,1\n", "size"), HasSubstr("holds the sizes"));
}

CompiledPattern plan_with(const std::string& table, const std::string& more) {
  const test::Sandbox folder;
  folder.write("sizes.csv", table);
  const std::string config =
      "workloads: {name: w, pattern: {steps: {replace: a}, pools: {a: {count: 1, size: {table: sizes.csv" +
      more + "}}}}}";
  return *parse_config(config, folder / "c.yaml").workloads.front().as_kind<PatternPlan>()->compiled;
}

PoolForecast pool_with(const std::string& table, const std::string& more) {
  return plan_with(table, more).pools.front();
}

TEST(SizeTable, HugeSizesAreCappedAndThatIsSaid) {
  const std::string table = "100,999\n120259084288,1\n";
  EXPECT_DOUBLE_EQ(pool_with(table, "").at_start.bytes, 99.9 + 16 * mib / 1000.0);
  EXPECT_THAT(pool_with(table, "").note,
              HasSubstr("up to 112 GiB, are capped at 16.0 MiB. That cuts 1 request in 1,000"));
  EXPECT_DOUBLE_EQ(pool_with(table, ", cap: 1100").at_start.bytes, 101);
  EXPECT_THAT(plan_with(table, "").warnings,
              testing::ElementsAre(HasSubstr("c.yaml:1: sizes above 16.0 MiB")));
  EXPECT_THAT(plan_with(table, ", cap: 1100").warnings, testing::IsEmpty());
  EXPECT_EQ(pool_with("100,1\n", "").note, "");
}

TEST(SizeTable, ErrorsNameBothFiles) {
  EXPECT_THAT(test::error_of([] { pool_with("16,1\n32,x\n64,1\n", ""); }),
              testing::ContainsRegex("c.yaml:1: table: .*sizes.csv: line 2"));
  std::string many;
  for (int size = 1; size <= 12'001; ++size) many += std::to_string(size) + ",1\n";
  EXPECT_THAT(test::error_of([&] { pool_with(many, ""); }),
              HasSubstr("12,001 distinct sizes, and the limit is 12,000"));
}

}  // namespace
}  // namespace heapsoak
