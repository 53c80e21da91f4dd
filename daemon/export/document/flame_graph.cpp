#include "export/document/flame_graph.hpp"

#include <algorithm>

#include "analysis/frames.hpp"

namespace heapsoak {
namespace {

struct Caller {
  std::string frame;
  std::int64_t growth_bytes = 0;
  bool allocates = false;
  std::vector<Caller> callees;
};

// Outermost first. A function that is reached again takes the place of its earlier call, and of all between.
std::vector<std::string> without_recursion(const std::vector<std::string>& frames) {
  const auto function_of = [](std::string_view frame) {
    return start_of_place(frame) > 0 ? frame.substr(0, start_of_place(frame)) : frame;
  };
  std::vector<std::string> path;
  std::for_each(frames.rbegin(), frames.rend(), [&](const std::string& frame) {
    path.erase(std::ranges::find(path, function_of(frame), function_of), path.end());
    path.push_back(frame);
  });
  return path;
}

Caller merge_stacks(const std::vector<Site>& sites) {
  Caller root;
  for (const Site& site : sites) {
    Caller* node = &root;
    root.growth_bytes += site.growth_bytes;
    for (const std::string& frame : without_recursion(site.frames)) {
      const auto known = std::ranges::find(node->callees, frame, &Caller::frame);
      node = known != node->callees.end() ? &*known : &node->callees.emplace_back(Caller{frame});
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
