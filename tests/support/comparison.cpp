#include "support/comparison.hpp"

#include "base/error.hpp"

namespace heapsoak::test {

std::string variant(const std::string& name, const std::string& scenario, long n, const std::string& more) {
  return fmt::format("  - {{name: {}, module: '{}', params: {{do: {}, n: {}}}, {}}}\n", name,
                     test_module("variants"), scenario, n, more);
}

SoakOutcome compare(const std::string& config, const std::string& flags) {
  return compare_in(Sandbox(), config, flags);
}

const Json& row_of(const SoakOutcome& outcome, const std::string& workload, const std::string& allocator) {
  if (outcome.report.is_null()) fail("there is no report; heapsoak said: {}", outcome.err);
  for (const Json& table : outcome.report.at("comparisons")) {
    for (const Json& row : table.at("rows")) {
      if (row.at("workload") == workload && row.at("allocator") == allocator) return row;
    }
  }
  fail("the report has no row {} on {}", workload, allocator);
}

}  // namespace heapsoak::test
