#pragma once

#include <memory>

#include "watcher/process_family.hpp"

namespace heapsoak {

// One life of the processes that an Onlooker reads. ProcessFamily says what each function does.
class WatchedFamily {
 public:
  using NameOf = std::function<std::string(const ProcessStat&)>;

  virtual ~WatchedFamily() = default;

  virtual int descriptor() const = 0;
  virtual void update(std::int64_t age_ms, const NameOf& name_of) = 0;
  virtual const std::vector<ProcessStat>& members() const = 0;
  virtual const std::vector<ProcessStat>& zombies() const = 0;
  virtual std::optional<ProcessEnd> end() = 0;
  virtual void describe(ProgramState& state) const = 0;
};

// A host's service is the processes in its cgroup. Anything else is what is selected, with all descendants.
std::unique_ptr<WatchedFamily> family_of(const ProcessPlan& plan);

}  // namespace heapsoak
