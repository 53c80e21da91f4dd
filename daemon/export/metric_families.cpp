#include "export/metric_families.hpp"

#include <fmt/format.h>
#include <cmath>

namespace heapsoak {
namespace {

constexpr std::size_t piece_bytes = 256 * kib;

void append_labels(Families::Labels labels, std::string& text) {
  for (const auto& [name, value] : labels) {
    text.append(name).append("=\"");
    for (const char each : value) {
      if (each == '\\' || each == '"' || each == '\n') text += '\\';
      text += each == '\n' ? 'n' : each;
    }
    text.append("\",");
  }
}

}  // namespace

std::string Families::bound_text(double bound) {
  return std::isinf(bound) ? "+Inf" : fmt::format("{:.16g}", bound);
}

void Families::label_with(Labels labels) {
  common_labels_.clear();
  append_labels(labels, common_labels_);
}

std::string& Families::text_of(std::string_view name, const char* help, const char* type) {
  const auto [place, is_new] = index_.try_emplace(name, texts_.size());
  if (is_new) texts_.push_back({fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type)});
  std::vector<std::string>& pieces = texts_[place->second];
  if (pieces.back().size() > piece_bytes) pieces.emplace_back().reserve(piece_bytes + piece_bytes / 4);
  return pieces.back();
}

void Families::add_series(std::string& text, std::string_view name, std::string_view suffix, Labels more,
                          double value) const {
  text.append(name).append(suffix);
  if (!common_labels_.empty() || more.size() > 0) {
    text.append("{").append(common_labels_);
    append_labels(more, text);
    text.back() = '}';
  }
  text.append(" ").append(value == HUGE_VAL ? "+Inf" : fmt::to_string(value)).append("\n");
}

void Families::histogram(const char* name, const char* help, std::span<const Bucket> buckets, double sum) {
  std::string& text = text_of(name, help, "histogram");
  add_series(text, name, "_count", {}, static_cast<double>(buckets.back().count_up_to_here));
  add_series(text, name, "_sum", {}, sum);
  for (const Bucket& bucket : buckets)
    add_series(text, name, "_bucket", {{"le", bucket.bound}}, static_cast<double>(bucket.count_up_to_here));
}

std::vector<std::string> Families::take_pieces() {
  std::vector<std::string> all;
  for (auto& pieces : std::exchange(texts_, {})) std::ranges::move(pieces, std::back_inserter(all));
  index_.clear();
  return all;
}

void add_findings(Families& families, const CellResult& cell) {
  for (std::size_t index = 0; index < finding_names.size(); ++index) {
    const auto kind = static_cast<FindingKind>(index);
    const bool allowed = cell.record.workload.allows(cell.record.allocator.name, kind);
    const auto holds = [&](const Finding& each) { return each.kind == kind && !each.is_advisory; };
    families.gauge("heapsoak_finding", "1 while the finding holds.",
                   std::ranges::any_of(cell.findings, holds) ? 1 : 0,
                   {{"kind", name_of(kind)}, {"allowed", allowed ? "true" : "false"}});
  }
}

}  // namespace heapsoak
