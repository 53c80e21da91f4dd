#include "analysis/compare/advice.hpp"

#include <fmt/core.h>

#include <cmath>
#include "analysis/kinds/trace.hpp"

namespace heapsoak::compare {
namespace {

// A share of a call's time that is worth a change of code.
constexpr double worthwhile_share = 0.1;
// A block costs some 10 to 50 ns to allocate and free, so at one in this time it cannot be a worthwhile
// share.
constexpr double sparse_allocation_seconds = 500e-9;
// The least that the kernel takes to clear and map a page. It decides what is mentioned, and is in no figure.
constexpr double page_fault_seconds = 500e-9;

std::string percent(double share) { return fmt::format("{:.0f}%", share * 100); }

// "takes 38% less time (35% to 41%)"
std::string saving(const Ratio& ratio) {
  const auto saved = [](double rest) {
    return rest < 0.01 ? fmt::format("{:.1f}%", std::floor(1000 - rest * 1000) / 10) : percent(1 - rest);
  };
  return fmt::format("takes {} less time ({} to {})", saved(ratio.value), saved(ratio.high),
                     saved(ratio.low));
}

std::string change_in(std::optional<double> bytes, std::optional<double> before) {
  if (!bytes || !before) return "an unknown size";
  if (*bytes == *before) return "the same";
  return fmt::format("{} {}", format_bytes(std::abs(*bytes - *before)), *bytes > *before ? "more" : "less");
}

std::string cost_in_bytes(const Row& row, const Row& present) {
  const std::string memory =
      "Its high-water mark is " + change_in(row.high_water_bytes, present.high_water_bytes);
  if (!row.wasm || row.wasm->module_bytes == present.wasm->module_bytes) return memory + ".";
  return fmt::format("{}, and its module is {} ({} compressed).", memory,
                     change_in(row.wasm->module_bytes, present.wasm->module_bytes),
                     change_in(row.wasm->module_gzip_bytes, present.wasm->module_gzip_bytes));
}

std::optional<double> allocations_of(const Row& row) { return row.cell->measures.allocations_per_call; }

// The advice on the Wasm rows of a table, or on its native ones.
class Adviser {
 public:
  Adviser(const Table& table, const Row& baseline, std::vector<Advice>& advice)
      : table_(table), baseline_(baseline), advice_(advice), first_(advice.size()) {}

  void advise() {
    const Variant& original = *std::ranges::find(table_.variants, &baseline_, &Variant::first_working);
    const std::optional<Gain> allocator = best_gain(original.rows, baseline_);
    if (allocator) swap_allocator(*allocator, *original.least_allocator_share);
    if (allocator) name_unproved_rivals(original, *allocator);
    const std::optional<Gain> variant = best_gain(variants_under_like_allocator(), baseline_);
    if (variant) change_code(*variant);
    name_fastest(allocator && (!variant || allocator->ratio.value < variant->ratio.value) ? allocator
                                                                                          : variant);
    if (!allocator) keep_allocator(original);
    if (!variant || !allocates_less(*variant->row)) try_fewer_allocations(original);
    if (!has(AdviceKind::cheaper_boundary)) try_cheaper_boundary();
    presize();
  }

 private:
  void say(AdviceKind kind, std::string message, const Row* recommends = nullptr) {
    advice_.push_back({kind, std::move(message), recommends});
  }

  bool has(AdviceKind kind) const {
    const auto own = std::span(advice_).subspan(first_);
    return std::ranges::find(own, kind, &Advice::kind) != own.end();
  }

  std::vector<const Row*> rows() const {
    std::vector<const Row*> rows;
    for (const Row& row : table_.rows) {
      if (row.baseline == &baseline_) rows.push_back(&row);
    }
    return rows;
  }

  // A Wasm variant has builds of its own, and may have none with the baseline's name.
  std::vector<const Row*> variants_under_like_allocator() const {
    std::vector<const Row*> alike;
    for (const Variant& variant : table_.variants) {
      if (variant.rows.front()->baseline != &baseline_ || variant.first_working == &baseline_) continue;
      const auto same = std::ranges::find(variant.rows, baseline_.allocator(), &Row::allocator);
      alike.push_back(same != variant.rows.end() ? *same : variant.rows.front());
    }
    return alike;
  }

  void swap_allocator(const Gain& gain, double least_share) {
    const std::string meaning =
        gain_of_program(baseline_.workload(), baseline_.time->value * (1 - gain.ratio.value))
            .value_or(fmt::format(", so at least {} of a call goes to the allocator", percent(least_share)));
    say(AdviceKind::faster_allocator,
        fmt::format("Use a faster allocator: {} {} than on {}{}. {}", gain.row->name(), saving(gain.ratio),
                    baseline_.allocator(), meaning, cost_in_bytes(*gain.row, baseline_)),
        gain.row);
  }

  // The allocator that is surely faster need not be the one with the best figure.
  void name_unproved_rivals(const Variant& original, const Gain& gain) {
    for (const Row* row : original.rows) {
      const std::optional<Ratio>& ratio = row->against_baseline;
      if (!row->may_be_recommended() || !ratio || ratio->difference != Difference::none ||
          ratio->value >= gain.ratio.value)
        continue;
      say(AdviceKind::undecided,
          fmt::format("{} may be faster still, but its times vary too much to tell. Compare for longer.",
                      row->name()));
    }
  }

  void change_code(const Gain& gain) {
    const Row& row = *gain.row;
    const std::string result = fmt::format("{} {} than {}", row.name(), saving(gain.ratio), baseline_.name());
    const std::optional<double> before = baseline_.wasm ? baseline_.wasm->boundary_seconds : std::nullopt;
    const std::optional<double> after = row.wasm ? row.wasm->boundary_seconds : std::nullopt;
    if (before && after && *before - *after >= baseline_.time->value * (1 - gain.ratio.value) / 2) {
      say(AdviceKind::cheaper_boundary,
          fmt::format("Make the boundary cheaper: {}, and its boundary costs {} a call in place of {}.",
                      result, format_seconds(*after), format_seconds(*before)),
          &row);
    } else if (allocates_less(row)) {
      say(AdviceKind::fewer_allocations,
          fmt::format("Allocate less: {}, with {} allocations a call in place of {}. {}", result,
                      format_number(*allocations_of(row)), format_number(*allocations_of(baseline_)),
                      cost_in_bytes(row, baseline_)),
          &row);
    } else {
      say(AdviceKind::faster_variant,
          fmt::format("Use a faster variant: {}. {}", result, cost_in_bytes(row, baseline_)), &row);
    }
  }

  // Two changes are worth it only if they surely beat the better one alone.
  void name_fastest(const std::optional<Gain>& one_change) {
    const std::optional<Gain> more = best_gain(rows(), one_change ? *one_change->row : baseline_);
    if (!more || !more->row->against_baseline ||
        more->row->against_baseline->difference != Difference::faster)
      return;
    say(AdviceKind::fastest,
        fmt::format("The fastest of all is {}, which {} than {}. {}", more->row->name(),
                    saving(*more->row->against_baseline), baseline_.name(),
                    cost_in_bytes(*more->row, baseline_)),
        more->row);
  }

  bool allocates_less(const Row& row) const {
    return allocations_of(row) && allocations_of(row) < allocations_of(baseline_);
  }

  bool allocates_densely() const {
    return allocations_of(baseline_) > baseline_.time->value / sparse_allocation_seconds;
  }

  // No other allocator is surely faster. That can mean several things.
  void keep_allocator(const Variant& original) {
    const std::string& name = baseline_.workload().name;
    if (allocations_of(baseline_) == 0)
      return say(AdviceKind::not_the_allocator,
                 fmt::format("The allocator is not the problem: {} allocates nothing.", name));
    std::vector<const Row*> others;
    std::ranges::copy_if(original.rows, std::back_inserter(others), [&](const Row* row) {
      return row != &baseline_ && row->may_be_recommended() && row->against_baseline;
    });
    if (others.empty()) {
      return say(
          AdviceKind::undecided,
          fmt::format(
              "The allocator's share of {} is not known: that needs a second allocator that works, and whose memory has stopped growing.",
              name));
    }
    const Row& best =
        *std::ranges::min(others, {}, [](const Row* row) { return row->against_baseline->low; });
    const double most_saved = 1 - best.against_baseline->low;
    if (most_saved > worthwhile_share) {
      return say(
          AdviceKind::undecided,
          fmt::format(
              "No allocator is surely faster for {} than {}, but the noise could hide a gain of {} on {}. "
              "Compare for longer, or on a quieter machine.",
              name, baseline_.allocator(), percent(most_saved), best.allocator()));
    }
    const bool matters = std::ranges::any_of(
        others, [](const Row* row) { return row->against_baseline->low > 1 + worthwhile_share; });
    if (matters || allocates_densely() || has(AdviceKind::fewer_allocations)) {
      return say(AdviceKind::keep_allocator, fmt::format("Keep {} for {}: no other allocator here is faster.",
                                                         baseline_.allocator(), name));
    }
    say(AdviceKind::not_the_allocator,
        fmt::format("The allocator is not the problem: no other one here is faster for {} than {}.", name,
                    baseline_.allocator()));
  }

  void try_fewer_allocations(const Variant& original) {
    // A replay does nothing else, so it always allocates densely.
    if (baseline_.workload().makes_laps() || !allocations_of(baseline_) ||
        !(allocates_densely() || original.least_allocator_share >= worthwhile_share))
      return;
    say(AdviceKind::fewer_allocations,
        fmt::format(
            "Try fewer allocations: {} makes {} a call, one for every {}. "
            "Reuse buffers, reserve sizes or use an arena, and add the result with variant_of to see what it saves.",
            baseline_.workload().name, format_number(*allocations_of(baseline_)),
            format_seconds(baseline_.time->value / *allocations_of(baseline_))));
  }

  void try_cheaper_boundary() {
    if (!baseline_.wasm || !(baseline_.wasm->boundary_share >= worthwhile_share)) return;
    say(AdviceKind::cheaper_boundary,
        fmt::format("Try a cheaper boundary: it takes {} of a call of {}. "
                    "Reuse one buffer, send batches, or keep the data inside Wasm.",
                    percent(*baseline_.wasm->boundary_share), baseline_.name()));
  }

  // For the row that the advice has led to, if its memory has a size at which it stays.
  void presize() {
    const Row* row = &baseline_;
    for (const Advice& each : std::span(advice_).subspan(first_)) {
      if (each.recommends != nullptr &&
          (row == &baseline_ || each.recommends->against_baseline->value < row->against_baseline->value))
        row = each.recommends;
    }
    if (!row->may_be_recommended()) return;
    if (row->wasm) return presize_linear_memory(*row);
    if (!(row->page_faults_per_call > worthwhile_share * row->time->value / page_fault_seconds)) return;
    say(AdviceKind::presized_memory,
        fmt::format("Try keeping memory between calls: once warm, {} still takes {} page faults a call. "
                    "Keep its large buffers, or have the allocator return memory later.",
                    row->name(), format_number(*row->page_faults_per_call)));
  }

  void presize_linear_memory(const Row& row) {
    const WasmCosts& costs = *row.wasm;
    if (!row.first_call || !(costs.growth_steps > 0) ||
        !(costs.growth_seconds >= worthwhile_share * row.first_call->value))
      return;
    say(AdviceKind::presized_memory,
        fmt::format(
            "Pre-size memory: {} grows in {}, which take {}, against a first call of {}. "
            "Link it with an initial memory of {:.0f} bytes. That helps a cold start, and no later call.",
            row.name(), format_count(std::llround(*costs.growth_steps), "step"),
            format_seconds(*costs.growth_seconds), format_seconds(row.first_call->value),
            std::ceil(row.high_water_bytes.value_or(0) / mib) * mib));
  }

  const Table& table_;
  const Row& baseline_;
  std::vector<Advice>& advice_;
  std::size_t first_;  // where its own advice begins
};

}  // namespace

std::optional<Gain> best_gain(const std::vector<const Row*>& candidates, const Row& present) {
  std::optional<Gain> best;
  for (const Row* row : candidates) {
    if (row == &present || !row->may_be_recommended()) continue;
    const std::optional<Ratio> ratio = ratio_of(*row->heats, *present.heats, present.average);
    if (!ratio || ratio->difference != Difference::faster || (best && best->ratio.value <= ratio->value))
      continue;
    // A lower median is no gain if rare slow calls cost more than it saves.
    const std::optional<Ratio> in_all = ratio_of(*row->heats, *present.heats, Average::mean);
    if (!in_all || in_all->difference != Difference::slower) best = {row, *ratio};
  }
  return best;
}

std::vector<Advice> advise(const Table& table) {
  std::vector<Advice> advice;
  for (const Row& row : table.rows) {
    if (row.baseline == &row) Adviser(table, row, advice).advise();
  }
  if (advice.empty())
    advice.push_back(
        {AdviceKind::undecided, fmt::format("No cell of {} both worked and was timed.", table.name)});
  return advice;
}

}  // namespace heapsoak::compare
