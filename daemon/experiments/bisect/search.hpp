#pragma once

#include "analysis/bisect/lineage.hpp"
#include "record/bisection.hpp"

namespace heapsoak::bisect {

// Whatever its functions throw passes through the search, and leaves the bisection as far as it has got.
class Bench {
 public:
  virtual ~Bench() = default;
  // The search fills in its position, its turn and its answer.
  virtual Step soak(const std::string& commit, std::int64_t length, bool needs_clean_build) = 0;
  virtual bool removes(const std::string& commit, const std::string& since, const std::string& function) = 0;
  // Adds its subject and its diff.
  virtual void describe(Culprit& culprit) = 0;
  // Before a step, with the number of commits that are left, and once it has been added.
  virtual void begins(const std::string& commit, std::size_t suspects) = 0;
  virtual void has_added(const Step& step) = 0;
};

// Given the fault, its strands and the steps of both ends, it finds the culprits and the outcome. It takes
// only the steps that the bisection lacks.
void find_culprits(const Lineage& lineage, Bisection& bisection, Bench& bench);

}  // namespace heapsoak::bisect
