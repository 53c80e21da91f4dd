#pragma once

#include "base/process.hpp"
#include "base/secrets.hpp"

namespace heapsoak {

// The end of what a process prints. It is masked before it is cut, so that no half of a secret is left.
class MaskedTail {
 public:
  explicit MaskedTail(std::vector<std::string> secrets) : filter_(std::move(secrets)) {}

  void append(std::string_view bytes) { tail_.append(filter_.pass(bytes)); }
  // It starts anew after this.
  std::string take() {
    tail_.append(filter_.rest());
    return std::exchange(tail_, {}).text();
  }

 private:
  SecretFilter filter_;
  OutputTail tail_;
};

}  // namespace heapsoak
