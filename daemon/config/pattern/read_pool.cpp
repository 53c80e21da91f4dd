#include "config/pattern/read_pool.hpp"

#include <unistd.h>

#include <algorithm>
#include <bit>

#include "pattern/block_table.hpp"

namespace heapsoak {
namespace {

using pattern::PoolSpec;
using pattern::Source;
using pattern::Touch;
using pattern::unbounded;

constexpr std::uint64_t most_alignment = 1 * gib;
// Half of what a process can address on x86-64.
constexpr double most_address_space = 0x1p46;

std::string in_words(std::uint64_t bytes) { return format_bytes(static_cast<double>(bytes)); }

std::uint64_t read_alignment(const Value& value, Source source) {
  const std::uint64_t align = value.as(parse_size);
  if (!std::has_single_bit(align)) value.reject(fmt::format("{} is not a power of two", value.text()));
  if (align < sizeof(void*) || align > most_alignment)
    value.reject(fmt::format("must be between {} and 1GiB; leave it out for plain malloc", sizeof(void*)));
  if (source != Source::malloc)
    value.reject("aligned blocks come from posix_memalign, so the pool cannot have `from` too");
  return align;
}

void read_bounds(const Value& value, PoolSpec& spec) {
  const auto count = value.find("count");
  const auto bytes = value.find("bytes");
  if (!count && !bytes) value.reject("a pool needs `count` or `bytes`, to say when it is full");
  spec.most_blocks = count ? count->positive(parse_count) : most_blocks_in_pool;
  if (spec.most_blocks > most_blocks_in_pool)
    count->reject(fmt::format("the limit is {}", format_count(most_blocks_in_pool, "block")));
  if (bytes) spec.most_bytes = std::min(bytes->positive(parse_size), unbounded - 1);
}

PoolContent content_when_full(const PoolSpec& spec, double mean_size) {
  const double blocks =
      std::min(static_cast<double>(spec.most_blocks), static_cast<double>(spec.most_bytes) / mean_size);
  return {blocks, blocks * mean_size};
}

double touched_bytes(const PoolSpec& spec, double size) {
  const double page = ::getpagesize();
  if (spec.touch == Touch::none) return 0;
  const double touched = spec.touch == Touch::byte ? std::min(size, page) : size;
  // Such blocks share no page.
  const double spacing = spec.source == Source::mmap ? page : std::min(page, static_cast<double>(spec.align));
  return std::max(touched, spacing);
}

PoolForecast forecast(const PoolDraft& pool, const PoolSpec& spec, std::uint64_t largest) {
  const double mean = pool.sizes.mean();
  const double full_size = std::max(mean * pool.most_scale, static_cast<double>(pool.grows_up_to));
  PoolForecast result{.name = pool.value.key(),
                      .where = pool.value.where(),
                      .on_heap = spec.source != Source::mmap,
                      .at_start = spec.prefill ? content_when_full(spec, mean) : PoolContent{},
                      .when_full = content_when_full(spec, full_size),
                      .note = pool.sizes.note};
  const double most_blocks = content_when_full(spec, mean * pool.least_scale).blocks;
  result.resident_bytes = std::max(result.when_full.blocks * touched_bytes(spec, full_size),
                                   touched_bytes(spec, static_cast<double>(largest))) +
                          most_blocks * static_cast<double>(pattern::BlockTable::bytes_per_block(spec));
  return result;
}

}  // namespace

void PoolDraft::note_allocation(double one_scale, double other_scale) {
  least_scale = std::min({least_scale > 0 ? least_scale : one_scale, one_scale, other_scale});
  most_scale = std::max({most_scale, one_scale, other_scale});
}

PoolDraft read_pool(const Value& value, std::vector<std::string>& warnings) {
  value.allow_only({"count", "bytes", "size", "align", "from", "touch", "prefill"});
  PoolDraft pool{.value = value, .sizes = read_sizes(value.require("size"), warnings)};
  PoolSpec& spec = pool.spec;
  if (value.key().size() >= spec.name.size())
    value.reject(fmt::format("a pool's name can be at most {} bytes long", spec.name.size() - 1));
  std::ranges::copy(value.key(), spec.name.begin());
  read_bounds(value, spec);
  if (const auto from = value.find("from"))
    spec.source = static_cast<Source>(from->choice({"malloc", "calloc", "mmap"}));
  if (const auto touch = value.find("touch"))
    spec.touch = static_cast<Touch>(touch->choice({"pages", "byte", "none"}));
  if (const auto align = value.find("align")) spec.align = read_alignment(*align, spec.source);
  if (const auto prefill = value.find("prefill")) spec.prefill = prefill->boolean();
  pool.gets_blocks = spec.prefill;
  if (spec.prefill) pool.note_allocation(1, 1);
  spec.keeps_sizes = spec.most_bytes != unbounded || spec.source == Source::mmap;
  return pool;
}

void add_pool(const PoolDraft& pool, CompiledPattern& plan) {
  if (!pool.gets_blocks) pool.value.reject("the pool starts empty, and no step allocates into it");
  PoolSpec spec = pool.spec;
  const Value size = pool.value.require("size");
  const std::uint64_t largest =
      std::max(pattern::scaled(pool.sizes.most(), pool.most_scale), pool.grows_up_to);
  if (largest > largest_block)
    size.reject(
        fmt::format("the phases scale it to {}, and the limit for one block is 1TiB", in_words(largest)));
  if (largest > spec.most_bytes) {
    size.reject(fmt::format("a block can take {}, which does not fit the pool's {}{}", in_words(largest),
                            in_words(spec.most_bytes),
                            size.is_map() && size.find("table") ? "; lower `cap`" : ""));
  }
  if (spec.most_bytes != unbounded && !pool.value.find("count")) {
    if (pool.sizes.most() == 0) size.reject("empty blocks never fill `bytes`; give the pool a `count`");
    const std::uint64_t smallest =
        std::max<std::uint64_t>(1, pattern::scaled(pool.sizes.least(), pool.least_scale));
    // Empty blocks take no room, so with them the table needs some to spare.
    spec.most_blocks =
        std::min(spec.most_blocks, pool.sizes.least() == 0 ? spec.most_blocks : spec.most_bytes / smallest);
  }
  std::vector<pattern::SizeBucket>& buckets = plan.program.buckets;
  spec.first_bucket = static_cast<std::uint32_t>(buckets.size());
  spec.bucket_count = static_cast<std::uint32_t>(pool.sizes.ranges.size());
  if (buckets.size() + pool.sizes.ranges.size() > pattern::most_size_buckets) {
    size.reject(fmt::format(
        "this brings the pattern to {} distinct sizes, and the limit is {}; round them, or lower `cap`",
        format_count(buckets.size() + pool.sizes.ranges.size()), format_count(pattern::most_size_buckets)));
  }
  std::ranges::copy(pattern::alias_table(pool.sizes.ranges), std::back_inserter(buckets));
  plan.program.pools.push_back(spec);
  plan.pools.push_back(forecast(pool, spec, largest));
  const PoolContent full = plan.pools.back().when_full;
  if (const double addresses = std::max(full.bytes, full.blocks * static_cast<double>(spec.align));
      addresses > most_address_space)
    pool.value.reject(
        fmt::format("when full it takes {}, more than a process can address", format_bytes(addresses)));
}

}  // namespace heapsoak
