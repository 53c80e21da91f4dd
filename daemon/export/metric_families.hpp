#pragma once

#include <map>

#include "analysis/result.hpp"

namespace heapsoak {

// Collects series by family, as Prometheus's text. A library's writer took most of a scrape's time, since it
// formats each name, label and number anew through a stream. Each family's HELP is a literal, and is not
// escaped.
class Families {
 public:
  using Labels = std::initializer_list<std::pair<std::string_view, std::string_view>>;

  struct Bucket {
    std::string_view bound;  // as `bound_text` gives it
    std::uint64_t count_up_to_here = 0;
  };
  static std::string bound_text(double bound);

  // The labels of every series added from now on.
  void label_with(Labels labels);

  void gauge(const char* name, const char* help, std::optional<double> value, Labels more = {}) {
    if (value) add_series(text_of(name, help, "gauge"), name, "", more, *value);
  }
  void counter(const char* name, const char* help, std::optional<double> value, Labels more = {}) {
    if (value) add_series(text_of(name, help, "counter"), name, "", more, *value);
  }
  // The last bucket has all.
  void histogram(const char* name, const char* help, std::span<const Bucket> buckets, double sum);

  // 1 for the chosen name, and 0 for each other.
  template <typename Enum, std::size_t count>
  void one_of(const char* name, const char* help, const char* label,
              const std::array<std::string_view, count>& names, Enum chosen) {
    for (const std::string_view each : names)
      gauge(name, help, each == name_of(chosen) ? 1 : 0, {{label, each}});
  }

  // The whole text, in order.
  std::vector<std::string> take_pieces();

 private:
  std::string& text_of(std::string_view name, const char* help, const char* type);
  void add_series(std::string& text, std::string_view name, std::string_view suffix, Labels more,
                  double value) const;

  std::string common_labels_;  // each with a comma after it
  std::map<std::string_view, std::size_t> index_;
  // Fresh pages cost more than the formatting, so a text is kept in pieces, and never moved to grow.
  std::vector<std::vector<std::string>> texts_;
};

void add_findings(Families& families, const CellResult& cell);

}  // namespace heapsoak
