#pragma once

#include "probe/census_layout.hpp"

namespace heapsoak::census {

extern "C" [[gnu::visibility("default")]] Root heapsoak_census;
inline Root& root() { return heapsoak_census; }

inline constinit thread_local bool is_aside = false;
inline constinit bool keeps_tables = true;

// Null if there is no room for them.
// The thread must be aside.
void purge_once();

FixedTables* map_fixed_tables();
inline FixedTables* fixed_tables() { return root().fixed != nullptr ? root().fixed : map_fixed_tables(); }

// Keeps the thread aside for one request. The fences keep that flag around the work, for a signal handler.
class Aside {
 public:
  Aside() : is_nested_(is_aside) {
    is_aside = true;
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
  Aside(const Aside&) = delete;
  ~Aside() {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    is_aside = is_nested_;
  }

  bool is_nested() const { return is_nested_; }

 private:
  bool is_nested_;
};

}  // namespace heapsoak::census
