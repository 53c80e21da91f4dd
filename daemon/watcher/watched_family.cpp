#include "watcher/watched_family.hpp"

#include "watcher/service_family.hpp"

namespace heapsoak {
namespace {

class FamilyByDescent : public WatchedFamily {
 public:
  explicit FamilyByDescent(const ProcessPlan& plan) : family_(plan) {}

  int descriptor() const override { return family_.descriptor(); }
  void update(std::int64_t age_ms, const NameOf& name_of) override {
    family_.update(age_ms);
    family_.follow_workers(name_of);
  }
  const std::vector<ProcessStat>& members() const override { return family_.members(); }
  const std::vector<ProcessStat>& zombies() const override { return family_.zombies(); }
  std::optional<ProcessEnd> end() override { return family_.end(); }
  void describe(ProgramState& state) const override { family_.describe(state); }

 private:
  ProcessFamily family_;
};

}  // namespace

std::unique_ptr<WatchedFamily> family_of(const ProcessPlan& plan) {
  if (plan.service.empty()) return std::make_unique<FamilyByDescent>(plan);
  return std::make_unique<ServiceFamily>(plan);
}

}  // namespace heapsoak
