#include "runtimes/node/heap_snapshot.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <charconv>
#include <deque>
#include <set>
#include <span>

#include "base/text.hpp"
#include "base/units.hpp"

namespace heapsoak::runtimes::node {
namespace {

using Index = std::uint32_t;

constexpr Index none = UINT32_MAX;
constexpr std::string_view any_element = "[…]";
// An object with more is used as a map, and its keys are the user's data.
constexpr std::size_t most_named_properties = 64;
constexpr std::size_t most_steps = 12;
constexpr std::int64_t least_listed_bytes = 4 * kib;

// V8 has kept these numbers and the order of these fields in every version.
enum class NodeType : Index { hidden, array, string, object, code, closure };
enum class EdgeType : Index { variable, element, property, internal, hidden, shortcut, weak };
struct Edge {
  EdgeType type;
  Index name, target;
};

std::vector<Index> numbers_after(std::string_view text, std::string_view key) {
  std::vector<Index> numbers;
  const std::size_t start = text.find(key);
  if (start == std::string_view::npos) return numbers;
  for (const char *at = text.data() + start + key.size(), *end = text.data() + text.size();
       at < end && *at != ']';) {
    std::uint64_t number = 0;
    const char* next = std::from_chars(at, end, number).ptr;
    if (next != at) numbers.push_back(static_cast<Index>(std::min<std::uint64_t>(number, none)));
    at = std::max(next, at + 1);
  }
  return numbers;
}

class Graph {
 public:
  explicit Graph(std::string_view text) : nodes_(numbers_after(text, R"("nodes":[)")) {
    const std::vector<Index> numbers = numbers_after(text, R"("edges":[)");
    const std::size_t fields = text.find(R"("node_fields":[)");
    const std::size_t strings = text.find(R"("strings":[)");
    if (fields == std::string_view::npos || strings == std::string_view::npos) return;
    width_ = std::ranges::count(text.substr(fields, text.find(']', fields) - fields), ',') + 1;
    // V8 writes halves of surrogate pairs, which are no JSON, and only plain names are of use.
    std::string list(text.substr(strings + 10, text.rfind(']') - strings - 9));
    for (std::size_t at = 0; (at = list.find("\\u", at)) != std::string::npos; at += 2) {
      if (list[at + 2] == 'D' || list[at + 2] == 'd') list[at + 2] = 'E';
    }
    const nlohmann::json parsed = nlohmann::json::parse(list, nullptr, false);
    if (!parsed.is_array() || width_ < 5) return;
    for (const nlohmann::json& each : parsed)
      strings_.push_back(each.is_string() ? each.get<std::string>() : "");
    for (std::size_t at = 0; at + 2 < numbers.size(); at += 3)
      edges_.push_back({static_cast<EdgeType>(numbers[at]), numbers[at + 1],
                        static_cast<Index>(numbers[at + 2] / width_)});
    first_edges_.push_back(0);
    for (std::size_t at = 0; at + width_ <= nodes_.size(); at += width_)
      first_edges_.push_back(first_edges_.back() + nodes_[at + 4]);
    if (first_edges_.back() != edges_.size() ||
        std::ranges::any_of(edges_, [&](const Edge& each) { return each.target >= size(); }))
      first_edges_.clear();
  }

  Index size() const { return first_edges_.empty() ? 0 : static_cast<Index>(first_edges_.size() - 1); }
  NodeType type_of(Index node) const { return static_cast<NodeType>(nodes_[node * width_]); }
  std::string_view name_of(Index node) const { return text(nodes_[node * width_ + 1]); }
  Index bytes_of(Index node) const { return nodes_[node * width_ + 3]; }
  std::span<const Edge> edges_of(Index node) const {
    return std::span(edges_).subspan(first_edges_[node], first_edges_[node + 1] - first_edges_[node]);
  }
  std::string_view name_of(const Edge& edge) const {
    return edge.type == EdgeType::element || edge.type == EdgeType::hidden ? "" : text(edge.name);
  }
  Index follow(Index node, std::string_view start_of_name) const {
    if (node == none) return none;
    for (const Edge& edge : edges_of(node)) {
      if (edge.type == EdgeType::internal && name_of(edge).starts_with(start_of_name)) return edge.target;
    }
    return none;
  }

 private:
  std::string_view text(Index number) const {
    return number < strings_.size() ? strings_[number] : std::string_view();
  }

  std::vector<Index> nodes_;
  std::size_t width_ = 0;
  std::vector<Edge> edges_;
  std::vector<std::size_t> first_edges_;
  std::vector<std::string> strings_;
};

enum class Author { user, package, node };

struct Root {
  Author author;
  std::string name;
  const Edge* edge;
};

Root root_in(std::string_view script, std::string_view variable, const Edge& edge) {
  constexpr std::string_view packages = "/node_modules/";
  const std::size_t package = script.rfind(packages);
  if (package != std::string_view::npos)
    return {Author::package,
            std::string(script.substr(package + packages.size())) + ": " + std::string(variable), &edge};
  const std::size_t internal = script.find("node:");
  if (internal == std::string_view::npos) return {Author::user, std::string(variable), &edge};
  return {Author::node, std::string(script.substr(internal)) + ": " + std::string(variable), &edge};
}

// A variable of which there are several belongs to a call, and is a part of what is held.
std::vector<Root> roots_of(const Graph& graph, const std::set<std::string_view>& written) {
  std::map<std::pair<std::string_view, std::string_view>, std::vector<const Edge*>> variables;
  std::set<Index> scopes;
  std::vector<Root> roots;
  for (Index node = 0; node < graph.size(); ++node) {
    if (const Index global =
            graph.type_of(node) == NodeType::hidden ? graph.follow(node, "global_object") : none;
        global != none) {
      for (const Edge& edge : graph.edges_of(global)) {
        if (edge.type != EdgeType::property) continue;
        const std::string name(graph.name_of(edge));
        roots.push_back({Author::package,
                         "globalThis" + (written.contains(name) ? "." + name : std::string(any_element)),
                         &edge});
      }
    }
    const Index script = graph.type_of(node) == NodeType::closure
                             ? graph.follow(graph.follow(node, "shared"), "script")
                             : none;
    if (script == none || graph.name_of(script).ends_with("/profilers/node.cjs")) continue;
    for (Index scope = graph.follow(node, "context"); scope != none && scopes.insert(scope).second;
         scope = graph.follow(scope, "previous")) {
      for (const Edge& edge : graph.edges_of(scope)) {
        if (edge.type == EdgeType::variable)
          variables[{graph.name_of(script), graph.name_of(edge)}].push_back(&edge);
      }
    }
  }
  for (const auto& [place, edges] : variables) {
    if (edges.size() == 1) roots.push_back(root_in(place.first, place.second, *edges.front()));
  }
  return roots;
}

using Names = std::set<std::string_view>;

// Any other name of a property was made as the program ran, and is the user's data.
Names names_in_code(const Graph& graph) {
  Names names;
  for (Index node = 0; node < graph.size(); ++node) {
    if (graph.type_of(node) != NodeType::code || graph.name_of(node) != "(constant pool)") continue;
    for (const Edge& edge : graph.edges_of(node)) {
      if (graph.type_of(edge.target) == NodeType::string) names.insert(graph.name_of(edge.target));
    }
  }
  return names;
}

bool is_plain_name(std::string_view name) {
  return !name.empty() && name.size() <= 40 && std::ranges::count_if(name, ::isdigit) <= 2 &&
         std::ranges::all_of(name, [](unsigned char each) {
           return std::isalnum(each) != 0 || each == '_' || each == '$' || each == '#';
         });
}

// Empty for what is only a part of its owner, and nothing for what is not followed.
std::optional<std::string> step_along(const Graph& graph, const Names& written, Index from,
                                      const Edge& edge) {
  const std::string_view name = graph.name_of(edge);
  if (edge.type == EdgeType::weak || name == "__proto__" || graph.type_of(edge.target) == NodeType::code)
    return std::nullopt;
  const bool is_slot = name.empty() || std::isdigit(static_cast<unsigned char>(name.front())) != 0;
  if (edge.type == EdgeType::internal || edge.type == EdgeType::hidden) {
    if (name == "map" || graph.name_of(edge.target).starts_with("system / NativeContext"))
      return std::nullopt;
    return std::string(is_slot && graph.type_of(from) == NodeType::array ? any_element : "");
  }
  constexpr std::string_view symbol = "<symbol ";
  if (name.starts_with(symbol) && name.size() > symbol.size() + 1) {
    const std::string title(name.substr(symbol.size(), name.size() - symbol.size() - 1));
    return written.contains(title) ? "[" + title + "]" : std::string(any_element);
  }
  const bool is_map = graph.name_of(from) == "Object" && graph.edges_of(from).size() > most_named_properties;
  const bool is_written = (name.starts_with('#') && graph.name_of(from) != "Object") ||
                          written.contains(name) || edge.type == EdgeType::variable;
  return is_slot || is_map || !is_written || !is_plain_name(name) ? std::string(any_element)
                                                                  : "." + std::string(name);
}

// The paths so far, each as a step from a shorter one.
class Trie {
 public:
  // A chain of like steps, as in a linked list, is one.
  Index step(Index from, const std::string& step) {
    if (from != none && (step.empty() || paths_[from].depth == most_steps ||
                         (step == paths_[from].step && step != any_element)))
      return from;
    const auto [known, is_new] = places_.try_emplace({from, step}, static_cast<Index>(paths_.size()));
    if (is_new) paths_.push_back({from, step, from == none ? 1 : paths_[from].depth + 1});
    return known->second;
  }
  HeapWalk::Reach& reach_of(Index path) { return paths_[path].reach; }

  std::map<HolderPath, HeapWalk::Reach> list() {
    std::map<HolderPath, HeapWalk::Reach> listed;
    for (std::size_t place = paths_.size(); place > 0; --place) {
      const Path* path = &paths_[place - 1];
      if (path->from != none) paths_[path->from].reach.bytes += path->reach.bytes;
      if (path->reach.bytes < least_listed_bytes) continue;
      HolderPath steps{printable(path->step)};
      for (Index from = path->from; from != none; from = paths_[from].from)
        steps.insert(steps.begin(), printable(paths_[from].step));
      listed[steps] = path->reach;
    }
    return listed;
  }

 private:
  struct Path {
    Index from;
    std::string step;
    std::size_t depth;
    HeapWalk::Reach reach;
  };

  std::vector<Path> paths_;
  std::map<std::pair<Index, std::string>, Index> places_;
};

}  // namespace

std::map<HolderPath, HeapWalk::Reach> walk_snapshot(std::string_view text) {
  const Graph graph(text);
  const Names written = names_in_code(graph);
  const std::vector<Root> roots = roots_of(graph, written);
  std::set<const Edge*> root_edges;
  for (const Root& root : roots) root_edges.insert(root.edge);
  Trie trie;
  std::vector<Index> path_of(graph.size(), none);
  std::deque<Index> waiting;
  const auto reach = [&](Index node, Index from, const std::string& step) {
    path_of[node] = trie.step(from, step);
    trie.reach_of(path_of[node]).bytes += graph.bytes_of(node);
    trie.reach_of(path_of[node]).objects += step.empty() ? 0 : 1;
    waiting.push_back(node);
  };
  for (const Author author : {Author::user, Author::package, Author::node}) {
    for (const Root& root : roots) {
      if (root.author == author && path_of[root.edge->target] == none)
        reach(root.edge->target, none, root.name);
    }
    for (; !waiting.empty(); waiting.pop_front()) {
      for (const Edge& edge : graph.edges_of(waiting.front())) {
        if (path_of[edge.target] != none || root_edges.contains(&edge)) continue;
        if (const std::optional<std::string> step = step_along(graph, written, waiting.front(), edge))
          reach(edge.target, path_of[waiting.front()], *step);
      }
    }
  }
  return trie.list();
}

}  // namespace heapsoak::runtimes::node
