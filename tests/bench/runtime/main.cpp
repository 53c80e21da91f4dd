// Prints every table, or those that are named, and fails if a target is missed.
#include <boost/math/distributions/students_t.hpp>
#include <numeric>

#include "base/text.hpp"
#include "bench/runtime/tables.hpp"
#include "support/sandbox.hpp"

namespace heapsoak::worker::bench {
namespace {

double middle_of(std::vector<double> figures) {
  std::ranges::sort(figures);
  return figures[figures.size() / 2];
}

template <typename Combine>
double middle_of(std::vector<double> figures, const std::vector<double>& others, Combine combine) {
  std::ranges::transform(figures, others, figures.begin(), combine);
  return middle_of(figures);
}

}  // namespace

void Table::add(const std::string& row, double figure) {
  if (!figures_.contains(row)) order_.push_back(row);
  figures_[row].push_back(figure);
}

double Table::median(const std::string& row) const { return middle_of(figures_.at(row)); }

double Table::median_ratio(const std::string& row, const std::string& base) const {
  return middle_of(figures_.at(row), figures_.at(base), std::divides());
}

double Table::median_excess(const std::string& row, const std::string& base) const {
  return middle_of(figures_.at(row), figures_.at(base), std::minus());
}

void Table::print() const {
  std::vector<std::vector<std::string>> rows{{title_, "mean", "deviation", "95% interval", "median"}};
  for (const std::string& row : order_) {
    const std::vector<double>& figures = figures_.at(row);
    const auto count = static_cast<double>(figures.size());
    const double mean = std::reduce(figures.begin(), figures.end()) / count;
    double squares = 0;
    for (const double figure : figures) squares += (figure - mean) * (figure - mean);
    const double deviation = std::sqrt(squares / (count - 1));
    const double margin = quantile(boost::math::students_t(count - 1), 0.975) * deviation / std::sqrt(count);
    rows.push_back({row, format_(mean), format_(deviation), "± " + format_(margin), format_(median(row))});
  }
  fmt::print("\n{}", format_table(rows, "lrrrr"));
}

bool target(std::string_view what, double figure, std::string_view limit, bool is_met) {
  fmt::print("{}: {:.2f} ({}){}\n", what, figure, limit, is_met ? "" : ": MISSED");
  return is_met;
}

std::string small_module(const std::string& name, const char* extension) {
  return test::build_dir() / "bench-modules" / (name + extension);
}

std::span<const std::uint8_t> input_of(std::size_t size) {
  static const std::vector<std::uint8_t> text = [] {
    constexpr std::string_view words = "Soak it for 3 weeks. ";
    std::vector<std::uint8_t> made(input_sizes.back());
    for (std::size_t index = 0; index < made.size(); ++index) made[index] = words[index % words.size()];
    return made;
  }();
  return std::span(text).first(size);
}

}  // namespace heapsoak::worker::bench

int main(int count, char** arguments) try {
  using namespace heapsoak::worker::bench;
  const std::vector<std::string_view> wanted(arguments + 1, arguments + count);
  bool met = true;
  std::size_t printed = 0;
  for (const auto& [name, table] : {std::pair{"memory", &memory},
                                    {"loading", &loading},
                                    {"latency", &latency},
                                    {"throughput", &throughput},
                                    {"reloading", &reloading},
                                    {"exceptions", &exceptions},
                                    {"lookup", &lookup},
                                    {"arena", &arena},
                                    {"others", &other_runtimes}}) {
    if (!wanted.empty() && std::ranges::find(wanted, name) == wanted.end()) continue;
    met = table() && met;
    ++printed;
  }
  if (printed < wanted.size()) heapsoak::fail("a table's name is unknown");
  return met ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
