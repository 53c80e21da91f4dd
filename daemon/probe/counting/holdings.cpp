#include "probe/counting/holdings.hpp"

#include <algorithm>

#include "base/random.hpp"
#include "probe/counting/own_stack.hpp"
#include "probe/hooks/host.hpp"

namespace heapsoak::probe {
namespace {

using namespace std::chrono_literals;

// So sampling takes a hundredth of the time.
constexpr int time_earned_by_a_sample = 100;
constexpr Duration longest_credible_cost_of_stack = 50us;
// For each such time by which sampling is in debt, half as many are sampled.
constexpr Duration debt_for_halving = 50ms;
constexpr std::int64_t most_halvings = 20;

constinit std::atomic<std::int64_t> paid_until_ns{0};

// No mapping starts at an odd address.
std::uintptr_t address_of(int descriptor) { return 2 * static_cast<std::uintptr_t>(descriptor) + 1; }

bool is_sampling() { return process.samples_stacks() && sandbox::allows(sandbox::sampling); }

void forget_holding(std::uintptr_t address) {
  if (const auto held = process.region->sampled_holdings.take(address)) add_to_its_stack(*held, -1);
}

void put_in(SampledBlocks::Entry entry, std::uint64_t random) {
  SampledBlocks& sampled = process.region->sampled_holdings;
  const auto kind_of = [](const SampledBlocks::Entry& each) {
    return kind_of_stack(process.region->stacks[each.block.stack].key);
  };
  forget_holding(entry.address);
  if (!sampled.put(entry)) {
    const SampledBlocks::Entry rival = sampled.lightest_rival(entry.address);
    if (kind_of(rival) != kind_of(entry)) return;
    forget_holding(rival.address);
    entry = SampledBlocks::merged(rival, entry, random);
    sampled.put(entry);
  }
  add_to_its_stack(entry.block, 1);
}

void forget(std::uintptr_t address) {
  if (!is_sampling() || !process.region->sampled_holdings.holds(address) || !step_aside()) return;
  if (owns_region()) {
    const std::lock_guard guard(process.region->sample_lock);
    forget_holding(address);
  }
  step_back();
}

void sample(std::uintptr_t address, SiteKind kind, std::int64_t amount) {
  // What had this address may have gone unseen.
  forget(address);
  if (!is_sampling()) return;
  const Duration start = monotonic_now();
  const Duration debt = std::max(Duration(paid_until_ns.load()) - start, Duration{});
  const std::int64_t stands_for = std::int64_t{1} << std::min(debt / debt_for_halving, most_halvings);
  Random random(start.count());
  if (random.next() % stands_for != 0 || !step_aside()) return;
  const SampledBlock weighed{
      .bytes = amount * stands_for,
      .variance = static_cast<float>(amount * stands_for) * static_cast<float>(amount * (stands_for - 1))};
  with_own_stack(kind, [&](std::uint32_t stack) {
    if (stack != 0) put_in({address, {weighed.bytes, stack, weighed.variance}}, random.next());
  });
  step_back();
  const Duration cost = std::min(monotonic_now() - start, longest_credible_cost_of_stack);
  paid_until_ns = (start + debt + time_earned_by_a_sample * cost).count();
}

[[gnu::constructor]] void witness_mappings() { mapping_witness = note_mapping; }

}  // namespace

void note_opened(int descriptor) {
  if (descriptor >= 0) sample(address_of(descriptor), SiteKind::descriptors, 1);
}

void note_closing(int descriptor) { forget(address_of(descriptor)); }

void note_mapping(AddressRange range, std::optional<SiteKind> kind) {
  if (!kind) return forget(range.begin);
  // free does not step aside, and mimalloc maps pages anew to give them back.
  const Identity& identity = own_region().identity;
  const std::uintptr_t caller = own_region().mappings.caller_at(range.begin);
  if (identity.provider.contains(caller) || identity.core.contains(caller)) return forget(range.begin);
  sample(range.begin, *kind, static_cast<std::int64_t>(range.end - range.begin));
}

}  // namespace heapsoak::probe
