#pragma once

#include <map>

#include "base/descendants.hpp"
#include "base/protocol.hpp"
#include "record/program_state.hpp"
#include "watcher/process_memory.hpp"

namespace heapsoak {

// Sorts the processes of a cell by the program that they run: a file, and for a runtime also its script.
class ProgramGroups {
 public:
  // The last is for all further programs together.
  static constexpr std::size_t most_groups = 16;

  struct Member {
    ProcessStat stat;
    ProcessMemory memory;
  };

  // All that were measured in one look, oldest first.
  void take(std::vector<Member> members);
  // For a look that finds them all as they were.
  void repeat() { is_sampled_ = false; }
  // That of its group, or else its own.
  std::string name_of(const ProcessStat& process) const;
  // Empty unless there are several, and it is in one.
  std::string group_name_of(pid_t pid) const;

  // The sums of the last look, once, and only if there are several. `counts_of` gives a process's own counts.
  // `whole` has the age and the time.
  std::vector<protocol::GroupSample> take_samples(const Sample& whole,
                                                  const std::function<Sample(pid_t)>& counts_of);

  void describe(ProgramState& state) const;

 private:
  struct Known {
    std::uint64_t start_ticks = 0;
    fs::path file;
    std::string script;
    std::size_t group = 0;
    bool is_engine_client = false;
  };
  struct Group {
    std::string key;
    ProcessGroup about;
    std::int64_t peak_live_bytes = 0;
  };

  std::optional<Known> identify(const Member& member, const fs::path& file);
  std::size_t group_for(const std::string& key, std::string name);
  void note_largest(const Member& largest);

  std::vector<Member> members_;
  std::map<pid_t, Known> known_;
  std::vector<Group> groups_;
  bool is_sampled_ = true;
  std::string largest_name_;
  std::string engine_client_;
};

}  // namespace heapsoak
