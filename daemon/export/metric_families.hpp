#pragma once

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include "analysis/result.hpp"

namespace heapsoak {

// Collects series by family. Each family's HELP is a literal, since the serializer does not escape it.
class Families {
 public:
  using ClientMetric = prometheus::ClientMetric;
  using MetricType = prometheus::MetricType;
  using Labels = std::vector<ClientMetric::Label>;

  // The labels of every series added from now on.
  void label_with(Labels labels) { common_ = std::move(labels); }

  void gauge(const char* name, const char* help, std::optional<double> value, const Labels& more = {}) {
    if (value) add(name, help, MetricType::Gauge, more).gauge.value = *value;
  }
  void counter(const char* name, const char* help, std::optional<double> value, const Labels& more = {}) {
    if (value) add(name, help, MetricType::Counter, more).counter.value = *value;
  }
  ClientMetric::Histogram& histogram(const char* name, const char* help) {
    return add(name, help, MetricType::Histogram, {}).histogram;
  }

  // 1 for the chosen name, and 0 for each other.
  template <typename Enum, std::size_t count>
  void one_of(const char* name, const char* help, const char* label,
              const std::array<std::string_view, count>& names, Enum chosen) {
    for (const std::string_view each : names)
      gauge(name, help, each == name_of(chosen) ? 1 : 0, {{label, std::string(each)}});
  }

  std::string serialize() const { return prometheus::TextSerializer().Serialize(families_); }

 private:
  ClientMetric& add(std::string_view name, const char* help, MetricType type, const Labels& more) {
    const auto [place, is_new] = index_.try_emplace(name, families_.size());
    if (is_new) families_.push_back({std::string(name), help, type, {}});
    ClientMetric& metric = families_[place->second].metric.emplace_back();
    metric.label = common_;
    metric.label.insert(metric.label.end(), more.begin(), more.end());
    return metric;
  }

  Labels common_;
  std::map<std::string_view, std::size_t> index_;
  std::vector<prometheus::MetricFamily> families_;
};

inline void add_findings(Families& families, const CellResult& cell) {
  for (std::size_t index = 0; index < finding_names.size(); ++index) {
    const auto kind = static_cast<FindingKind>(index);
    const bool allowed = cell.record.workload.allows(cell.record.allocator.name, kind);
    const auto holds = [&](const Finding& each) { return each.kind == kind && !each.is_advisory; };
    families.gauge("heapsoak_finding", "1 while the finding holds.",
                   std::ranges::any_of(cell.findings, holds) ? 1 : 0,
                   {{"kind", std::string(name_of(kind))}, {"allowed", allowed ? "true" : "false"}});
  }
}

}  // namespace heapsoak
