#pragma once

#include "record/timings.hpp"
#include "store/sqlite.hpp"

// The tables that `compare` adds to a run.db.
namespace heapsoak::compare {

class TimingWriter {
 public:
  // Marks the latest start in the folder, which a RunWriter has made, as a comparison.
  TimingWriter(const fs::path& folder, const Timings& timings);

  // One transaction with what the timings have gained. Throws an Error if it fails, and can be tried again.
  void flush();

 private:
  struct Written {
    std::int64_t last_checksum = 0;  // its call number
    std::size_t heats = 0;
  };

  void write(std::int64_t process, const CellTimings& cell, Written& written);

  const Timings& timings_;
  sqlite::Database database_;
  std::map<std::int64_t, Written> written_;
};

// Nothing unless the latest start in the folder is a comparison. The folder must hold a readable run.
std::optional<Timings> read_timings(const fs::path& folder);

}  // namespace heapsoak::compare
