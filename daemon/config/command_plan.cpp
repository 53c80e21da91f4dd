#include "config/command_plan.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace heapsoak {
namespace {

using TextMap = std::map<std::string, std::string>;

bool has_port(const std::string& text) { return text.find(port_placeholder) != std::string::npos; }

template <typename Order, typename Visit>
void visit_order(Order& order, Visit& visit) {
  visit(order.command.words);
  visit(order.command.load);
  visit(order.command.env);
  visit(order.command.ready.kind);
  visit(order.command.ready.words);
  visit(order.command.ready.timeout);
  visit(order.command.stop);
  visit(order.command.directory);
  visit(order.command.program);
  visit(order.command.load_program);
  visit(order.probe);
  visit(order.allocator);
  visit(order.allocator_env);
  visit(order.memory_limit);
  visit(order.answer_timeout);
  visit(order.signals);
  visit(order.descriptors);
  visit(order.wants_sites);
  visit(order.is_trial);
}

struct OrderWriter {
  std::string bytes;

  template <typename Plain>
  void operator()(const Plain& value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  void operator()(const std::string& text) {
    (*this)(text.size());
    bytes += text;
  }
  void operator()(const fs::path& path) { (*this)(path.native()); }
  template <typename Item>
  void operator()(const std::vector<Item>& items) {
    (*this)(items.size());
    for (const Item& item : items) (*this)(item);
  }
  void operator()(const TextMap& settings) {
    (*this)(settings.size());
    for (const auto& [name, value] : settings) {
      (*this)(name);
      (*this)(value);
    }
  }
};

struct OrderReader {
  std::string_view rest;

  std::string_view take(std::size_t count) {
    if (count > rest.size()) fail("the watcher's order is cut short");
    return std::exchange(rest, rest.substr(count)).substr(0, count);
  }
  template <typename Value>
  Value next() {
    Value value{};
    (*this)(value);
    return value;
  }

  template <typename Plain>
  void operator()(Plain& value) {
    std::memcpy(static_cast<void*>(&value), take(sizeof value).data(), sizeof value);
  }
  void operator()(std::string& text) { text = take(next<std::size_t>()); }
  void operator()(fs::path& path) { path = next<std::string>(); }
  template <typename Item>
  void operator()(std::vector<Item>& items) {
    for (auto left = next<std::size_t>(); left > 0; --left) items.push_back(next<Item>());
  }
  void operator()(TextMap& settings) {
    for (auto left = next<std::size_t>(); left > 0; --left) (*this)(settings[next<std::string>()]);
  }
};

}  // namespace

bool CommandPlan::takes_port() const {
  return std::ranges::any_of(words, has_port) ||
         std::ranges::any_of(env, [](const auto& setting) { return has_port(setting.second); });
}

bool CommandPlan::must_run_alone() const {
  const auto names_port = [](const std::vector<std::string>& texts) {
    return std::ranges::any_of(texts, has_port);
  };
  const bool is_approached =
      !load.empty() || (ready.kind != ReadyKind::none && ready.kind != ReadyKind::output);
  // The program may read the port from HEAPSOAK_PORT.
  return is_approached && !takes_port() && !names_port(load) && !names_port(ready.words);
}

std::string pack(const WatchOrder& order) {
  OrderWriter writer;
  visit_order(order, writer);
  return writer.bytes;
}

WatchOrder unpack_watch_order(std::string_view packed) {
  WatchOrder order;
  OrderReader reader{packed};
  visit_order(order, reader);
  return order;
}

}  // namespace heapsoak
