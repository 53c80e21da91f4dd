#pragma once

#include "experiments/bisect/search.hpp"
#include "jobs/bisect/workshop.hpp"

namespace heapsoak::bisect {

// Takes the search's steps in a workshop, and logs them.
class CommitBench : public Bench {
 public:
  // The bisection has its fault and its ends' steps. `save` is called after each further one.
  CommitBench(Workshop& workshop, const git::Repository& users, const fs::path& folder,
              const Bisection& bisection, Callback save);

  Step soak(const std::string& commit, std::int64_t length, bool needs_clean_build) override;
  bool removes(const std::string& commit, const std::string& since, const std::string& function) override;
  void describe(Culprit& culprit) override;
  void begins(const std::string& commit, std::size_t suspects) override;
  void has_added(const Step& step) override;

 private:
  SoakOrder order_for(std::int64_t length) const;

  Workshop& workshop_;
  const git::Repository& users_;
  const Bisection& bisection_;
  const Fault& fault_;
  Soaked good_end_;
  Callback save_;
};

}  // namespace heapsoak::bisect
