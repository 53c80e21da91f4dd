#include "export/flame_graph.hpp"

#include <algorithm>

namespace heapsoak {
namespace {

struct Caller {
  std::string frame;
  std::int64_t growth_bytes = 0;
  bool allocates = false;
  std::vector<Caller> callees;
};

Caller merge_stacks(const std::vector<Site>& sites) {
  Caller root;
  for (const Site& site : sites) {
    Caller* node = &root;
    root.growth_bytes += site.growth_bytes;
    for (auto frame = site.frames.rbegin(); frame != site.frames.rend(); ++frame) {
      const auto known = std::ranges::find(node->callees, *frame, &Caller::frame);
      node = known != node->callees.end() ? &*known : &node->callees.emplace_back(Caller{*frame});
      node->growth_bytes += site.growth_bytes;
    }
    node->allocates = true;
  }
  return root;
}

void lay_out(Caller& caller, std::size_t depth, double start, double total, std::vector<FlameBox>& boxes) {
  std::ranges::stable_sort(caller.callees, std::greater(), &Caller::growth_bytes);
  for (Caller& callee : caller.callees) {
    const double width = static_cast<double>(callee.growth_bytes) / total;
    boxes.push_back({callee.frame, depth, start, width, callee.growth_bytes, callee.allocates});
    lay_out(callee, depth + 1, start, total, boxes);
    start += width;
  }
}

}  // namespace

std::vector<FlameBox> flame_graph(const std::vector<Site>& sites) {
  Caller root = merge_stacks(sites);
  std::vector<FlameBox> boxes;
  if (root.growth_bytes > 0) lay_out(root, 0, 0, static_cast<double>(root.growth_bytes), boxes);
  return boxes;
}

}  // namespace heapsoak
