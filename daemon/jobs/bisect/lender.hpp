#pragma once

#include "config/kinds/relocation.hpp"
#include "repository/own_tree.hpp"

namespace heapsoak::bisect {

// Gives a commit the files that the plan names and the commit lacks, as copies from the user's tree. It never
// lends the code under test, which would make an old commit run as a new one. Failures are Errors.
class Lender {
 public:
  static constexpr std::uint64_t most_bytes = gib;

  Lender(const git::Repository& users, const git::OwnTree& own, std::vector<NamedPath> named,
         const std::string& good, const std::string& bad);

  // Before a checkout.
  void take_back();
  // Between that and the build, so that one which makes nothing cannot pass for another commit's.
  void remove_products() const;
  // After the build. Gives the files, relative to the tree.
  const std::set<fs::path>& lend();
  // Those of `files` that a load or a neighbour names.
  std::vector<std::string> loads_among(const std::set<fs::path>& files) const;

 private:
  bool may_lend(const NamedPath& wanted, bool is_named) const;
  void copy(const NamedPath& wanted, std::vector<NamedPath>& further);

  const fs::path& users_;
  const git::OwnTree& own_;
  std::vector<NamedPath> named_;
  std::set<fs::path> of_good_end_;
  std::set<fs::path> of_bad_end_;
  std::set<fs::path> modified_;
  std::set<fs::path> products_;  // of the code under test, that a build has been seen to make
  std::set<fs::path> lent_;
  std::uint64_t lent_bytes_ = 0;
};

}  // namespace heapsoak::bisect
