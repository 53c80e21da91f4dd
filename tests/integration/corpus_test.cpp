// Judges every record of tests/corpus, and the generated series. The rates that docs/benchmarks.md gives must
// be the ones that come out.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "analysis/judge.hpp"
#include "base/text.hpp"
#include "series/csv.hpp"
#include "store/run_reader.hpp"
#include "support/made_cell.hpp"
#include "support/program.hpp"
#include "support/shapes.hpp"

namespace heapsoak::test {
namespace {

using Fields = std::vector<std::string>;

// A row of a table in the manual, with the names of what is in each column.
class Row {
 public:
  Row(std::string title, std::size_t columns) : title_(std::move(title)), columns_(columns) {}

  void add(std::size_t column, const std::string& name) { columns_.at(column).push_back(name); }

  void expect_in_manual() const {
    std::string row = "| " + title_ + " |";
    std::string names;
    for (const Fields& column : columns_) {
      row += fmt::format(" {} |", format_count(column.size()));
      names += column.size() <= 20 ? fmt::format("{}\n\n", join(column, "\n")) : "...\n\n";
    }
    EXPECT_TRUE(read_file(source_dir() / "docs/benchmarks.md", mib).find(row) != std::string::npos)
        << "If this is worse than the manual's row, mend the rules. If it is better, put it there:\n"
        << row << "\n"
        << names;
  }

 private:
  std::string title_;
  std::vector<Fields> columns_;
};

class Corpus : public testing::Test {
 protected:
  void unpack(const std::string& archive) const {
    ASSERT_EQ(run_program(
                  {"tar", "--extract", "--no-same-owner", "--file", source_dir() / "tests/corpus" / archive},
                  folder_.path())
                  .status,
              0);
  }

  fs::path path(const fs::path& name) const { return folder_ / name; }

  std::vector<Fields> rows_of(const fs::path& table) const {
    std::vector<Fields> rows;
    for (const std::string& line : split(trim(folder_.read(table)), '\n')) rows.push_back(split(line, ','));
    rows.erase(rows.begin());
    return rows;
  }

 private:
  Sandbox folder_;
};

enum Column : std::size_t { passes, passes_wrongly, is_inconclusive, fails, fails_wrongly, column_count };

Column column_of(const CellResult& cell, const std::string& truth, const std::string& rate) {
  if (cell.verdict == Verdict::inconclusive) return is_inconclusive;
  if (cell.verdict == Verdict::pass) {
    const bool is_under_bound =
        truth == "planted" && 3600 * std::stod(rate) <= cell.growth_bound_bytes_per_hour();
    return truth == "healthy" || is_under_bound ? passes : passes_wrongly;
  }
  const auto is_true = [&](const Finding& each) {
    return !each.allowed &&
           (truth == "planted" ? each.is_about_rising_memory() : name_of(each.kind) == truth);
  };
  return std::ranges::any_of(cell.findings, is_true) ? fails : fails_wrongly;
}

TEST_F(Corpus, OfRunsGetsTheVerdictsOfTheManual) {
  std::array rows{Row("healthy", column_count), Row("with a leak of a known rate", column_count),
                  Row("with another fault", column_count), Row("that prove nothing", column_count)};
  unpack("runs.tar.xz");
  const std::vector<Fields> runs = rows_of("truth.csv");
  ASSERT_GE(runs.size(), 150);
  for (const Fields& each : runs) {
    const RunRecord run = read_run(path(each.at(0)));
    const CellResult cell = judge_run(run).cells.at(0);
    const std::string& truth = each.at(1);
    rows.at(truth == "healthy"    ? 0
            : truth == "planted"  ? 1
            : truth == "unproven" ? 3
                                  : 2)
        .add(column_of(cell, truth, each.at(2)), each[0]);
  }
  for (const Row& row : rows) row.expect_in_manual();
}

// The tables count verdicts. These runs are each there for one rule, which must be what decides.
TEST_F(Corpus, OfRunsIsDecidedByTheRightRules) {
  unpack("runs.tar.xz");
  for (const auto& [name, decision, verdict] : std::vector<std::tuple<const char*, std::string, Verdict>>{
           {"array", "array excuse", Verdict::pass},
           {"reservation", "private_mappings fail", Verdict::fail},
           {"batch", "batch excuse", Verdict::pass},
           {"batches", "bound pass", Verdict::pass},
           {"batch-that-keeps", "leak fail", Verdict::fail},
           {"cache", "bound pass", Verdict::pass},
           {"kept-files", "shared_memory fail", Verdict::fail},
           {"rotated-files", "bound pass", Verdict::pass},
           {"unjoined", "stacks fail", Verdict::fail},
           {"errors", "replies inconclusive", Verdict::inconclusive},
           {"unreached", "load_reaches inconclusive", Verdict::inconclusive},
           {"module-aligned", "fragmentation fail", Verdict::fail}}) {
    const RunRecord run = read_run(path(name));
    const CellResult cell = judge_run(run).cells.at(0);
    EXPECT_THAT(decisions_of(cell), testing::Contains(decision)) << name;
    EXPECT_EQ(name_of(cell.verdict), name_of(verdict)) << name;
  }
}

// Rising, not rising, and inconclusive.
std::size_t column_of(std::span<const Point> series) {
  const Trend trend = detect_trend(series).trend;
  return trend == Trend::rising ? 0 : trend == Trend::inconclusive ? 2 : 1;
}

TEST_F(Corpus, OfSeriesGetsTheTrendsOfTheManual) {
  unpack("series.tar.xz");
  std::array recorded{Row("recorded, healthy", 3), Row("recorded, rising", 3)};
  for (const Fields& each : rows_of("series/labels.csv")) {
    const series::Reading reading = series::read_csv(read_file(path("series") / each.at(0), gib));
    recorded.at(each.at(1) == "rising" ? 1 : 0).add(column_of(reading.series.at(0).points), each[0]);
  }
  std::array generated{Row("generated, healthy", 3), Row("generated, rising", 3)};
  for (const Shape& shape : all_shapes()) {
    for (std::uint64_t seed = 1'000'000; seed < 1'000'100; ++seed)
      generated.at(shape.rising ? 1 : 0).add(column_of(make_series(shape, seed)), std::string(shape.name));
  }
  for (const Row& row : {recorded[0], recorded[1], generated[0], generated[1]}) row.expect_in_manual();
}

}  // namespace
}  // namespace heapsoak::test
