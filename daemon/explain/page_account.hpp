#pragma once

#include "explain/site_book.hpp"

namespace heapsoak::explain {

// Who holds the allocator's resident pages.
struct PageAccount {
  struct SiteShare {
    std::int64_t live_bytes = 0;
    std::int64_t blocks = 0;
    double summed_age_seconds = 0;
    std::int64_t pinned_bytes = 0;  // resident and empty, just below its blocks
    std::int64_t hole_bytes = 0;    // resident and empty, where it has freed blocks
  };

  struct Square {
    Fingerprint holder = 0;  // one that has bytes there, if any has
    double fullness = 0;
  };

  std::int64_t resident_bytes = 0;
  std::int64_t waste_bytes = 0;  // of those, in no block
  std::map<Fingerprint, SiteShare> sites;
  std::int64_t bytes_of_square = 0;
  std::vector<Square> squares;
};

// The snapshot must be mapped out.
PageAccount account_for_pages(HeapSnapshot& snapshot);

}  // namespace heapsoak::explain
