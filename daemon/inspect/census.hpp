#pragma once

#include <deque>
#include <span>

#include "base/descendants.hpp"
#include "base/files.hpp"
#include "inspect/memory_map.hpp"
#include "record/resources.hpp"

namespace heapsoak {

// One look at what some processes hold of the system's: descriptors, mappings, threads, processes and shared
// memory.
class Census {
 public:
  using Tally = std::map<std::string, std::int64_t>;  // by the sort of thing

  static bool is_memory_file(const fs::path& path);

  // Gives the number of its descriptors. The memory that it may have from heapsoak is left out, and so is
  // the file whose name starts with `heap_file`.
  Figure add_holdings(pid_t pid, std::span<const MemoryArea> areas, std::string_view heap_file = {});
  // It stands for `weight` such files. False if it has gone.
  bool add_closed_file(const fs::path& path, const std::string& shown_as, std::int64_t weight);
  void add_detached_segment(ino_t id, std::int64_t size, std::int64_t filled_bytes);
  void add_threads(const ProcessStat& process);
  void add_process(const ProcessStat& process);

  // A count stays unknown if nothing was added to it, or if a process could not be read.
  void fill_counts(Sample& sample) const;
  // Those, and the shared memory.
  void fill(Sample& sample) const;
  // Of shared memory that is open and has no name, and so would go if the program did.
  std::int64_t nameless_unmapped_bytes() const;

 private:
  friend class HoldingsTracker;

  struct Count {
    Tally tally;
    Figure limit;
    Figure used;
    bool is_partial = false;

    void note_use(std::int64_t in_one_process, Figure its_limit);
  };
  struct SharedFile {
    std::string sort;
    std::int64_t mapped_bytes = 0;  // by the process that maps most of it
    std::int64_t size = 0;          // these three are known only if it is open
    std::int64_t filled_bytes = 0;
    bool has_name = true;
  };
  using FileId = std::pair<dev_t, ino_t>;

  Figure add_descriptors(pid_t pid, std::string_view heap_file);

  std::map<std::string_view, Count> counts_;  // by resource
  std::map<FileId, SharedFile> shared_files_;
};

// Says what has piled up, from the censuses of one life.
class HoldingsTracker {
 public:
  void add(std::int64_t age, const Census& census);
  const Holdings& holdings() const { return holdings_; }

 private:
  using Tallies = std::map<std::string_view, Census::Tally>;

  // At most two, the earlier of which is from between a quarter and half of the age.
  std::deque<std::pair<std::int64_t, Tallies>> earlier_;
  Holdings holdings_;
};

}  // namespace heapsoak
