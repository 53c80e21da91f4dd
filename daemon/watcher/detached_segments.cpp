#include "watcher/detached_segments.hpp"

#include <fstream>
#include <iterator>
#include <sstream>

namespace heapsoak {

void DetachedSegments::add_to(Census& census) {
  enum Column { id = 1, size = 3, maker, attachments = 6, resident = 14 };
  const std::set<std::int64_t> before = std::exchange(own_, {});
  std::ifstream list("/proc/sysvipc/shm");
  for (std::string line; std::getline(list, line);) {
    std::istringstream words(line);
    const std::vector<std::int64_t> row{std::istream_iterator<std::int64_t>(words), {}};
    if (row.size() <= resident) continue;
    const auto pid = static_cast<pid_t>(row[maker]);
    if (!before.contains(row[id]) && !makers_.contains(pid) && !earlier_makers_.contains(pid)) continue;
    own_.insert(row[id]);
    if (row[attachments] == 0) census.add_detached_segment(row[id], row[size], row[resident]);
  }
  earlier_makers_ = std::exchange(makers_, {});
}

}  // namespace heapsoak
