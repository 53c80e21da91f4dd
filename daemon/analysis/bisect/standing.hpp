#pragma once

#include "analysis/bisect/lineage.hpp"
#include "record/bisection.hpp"

namespace heapsoak::bisect {

// What the steps so far say of where one strand rises, beyond the culprits that it already has. It must not
// outlive its arguments, nor be used once a step has been added.
class Standing {
 public:
  // `share` is as for `answer_for`.
  Standing(const Lineage& lineage, const Bisection& bisection, std::size_t strand, double share);

  // That no culprit has yet.
  double rise() const { return rise_; }
  // Less the jumps of the culprits that its commit has.
  std::optional<Level> level_of(const Step& step) const;
  Answer answer_of(const Step& step) const;
  // Those that count. Once incremental builds have proved wrong, a clean one outweighs them.
  std::vector<const Step*> steps_of(std::size_t place) const;
  // By the majority of those. Nothing if it has none.
  std::optional<Answer> answer_of(std::size_t place) const;

  // The newest first, which is bad. Empty if none is.
  const std::vector<std::size_t>& suspects() const { return suspects_; }
  // The suspect that tells most. Nothing if all have been tried.
  std::optional<std::size_t> next() const;
  // Its nearest ancestor that is good, or is cleared and has yet to be tried.
  std::size_t cleared_ancestor() const;
  // If the newest suspect has far more than the bad end: one that tells whether all of that was taken back.
  std::optional<std::size_t> commit_near_a_fall() const;
  // One in the middle of a long stretch after the suspects that no step has looked at, if there is any.
  std::optional<std::size_t> unseen_later_commit() const;

 private:
  Lineage::Set with_answer(Answer answer) const;
  void find_suspects();
  double chance_of_an_answer(const std::vector<std::size_t>& line, std::size_t index) const;

  const Lineage& lineage_;
  const Bisection& bisection_;
  const Strand& strand_;
  double share_;
  double rise_;
  std::vector<std::pair<Level, Lineage::Set>> jumps_;  // with the commits that have each
  std::map<std::size_t, std::vector<const Step*>> steps_;
  std::vector<std::size_t> suspects_;
  Lineage::Set is_suspect_;
};

}  // namespace heapsoak::bisect
