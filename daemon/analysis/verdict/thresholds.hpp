#pragma once

#include "base/units.hpp"

// Every threshold of the rules, with its reason. The plan's `min_growth` is the only other. Amounts of growth
// are over the stretch that is judged.
namespace heapsoak::threshold {

// ---- It worked
// A server that answers most requests with an error takes few of its usual paths.
inline constexpr double share_of_error_replies = 0.5;
// Fewer may all be from before it was warm.
inline constexpr std::int64_t fewest_replies = 5;
// Nights differ by tens of percent on a shared machine, and hardly ever by this much.
inline constexpr double share_of_baselines_work = 0.5;
// A load needs a moment to start and connect.
inline constexpr Duration time_to_reach = std::chrono::seconds(2);

// ---- It survived
// Fewer failures are no pattern.
inline constexpr std::int64_t fewest_failed_workers = 3;
// A pass is of nearly all of the time. But a life that was cut short soon after the start must not spoil it.
inline constexpr double share_of_lives_in_doubt = 0.25;

// ---- It is level: the least growth that is a finding
// Allocators take memory in steps of megabytes, and fill their caches for a long time.
inline constexpr double held_growth = 4 * mib;
// What lies outside them moves by a few pages.
inline constexpr double outside_growth = 512 * kib;
// A runtime's heap gains about this much as its code is compiled and its caches fill.
inline constexpr double kept_heap_growth = 512 * kib;
// Its record, its closure, and the channel that it waits on.
inline constexpr double heap_of_a_goroutine = 1 * kib;
// Three collections may all be from that time. Each further one asks for less.
inline constexpr double growth_of_few_collections = 4 * mib;
// Counts are exact.
inline constexpr double leaked_bytes = 1 * kib;
inline constexpr double leaked_blocks = 8;
// A whole program sets things up as it first needs them, and so may gain this many times as much.
inline constexpr double laxity_for_programs = 32;
// The probe knows a low point to within 64 KiB for each busy thread.
inline constexpr double low_point_growth = 256 * kib;
// Read from outside, live bytes include a thread's cache, which comes to hold up to this much within this
// time.
inline constexpr double thread_cache = 256 * kib;
inline constexpr Duration time_to_fill_thread_cache = std::chrono::minutes(2);
// Pools open descriptors and start threads by the dozen.
inline constexpr double resource_growth = 16;
// Allocators and runtimes add mappings for a long time.
inline constexpr double mapping_growth = 256;
// Nothing is lost by chance, but a scan can miss a few pointers.
inline constexpr std::int64_t lost_bytes = 1 * kib;

// ---- It is level: what a pass must show
// Users ask about far longer than they run, so a steady rise is followed to this many times the age.
inline constexpr double age_factor = 10;
// A run that leaves room for growth of this share of what is held has shown nothing.
inline constexpr double share_left_to_noise = 0.25;
// Where live bytes cannot be seen, growth first fills the free room of a heap: about this share of its size.
inline constexpr double share_of_unseen_room = 0.2;
// Two collections make a line, and a third tells whether it goes on.
inline constexpr std::size_t fewest_collections = 3;
// The detector needs as many.
inline constexpr std::size_t ample_collections = 10;
// Collections that ended more than this share of a run ago say nothing of the present.
inline constexpr double share_without_collection = 0.33;
// A program that has run for less is still starting, and is judged only as a part of the whole.
inline constexpr double share_of_run_for_own_verdict = 0.5;
inline constexpr std::size_t samples_for_own_verdict = 10;

// ---- It is level: what an excuse explains
// Size classes, headers and page tails make a live byte cost up to this many resident ones.
inline constexpr double cost_of_a_live_byte = 2;
// A buffer that grows is moved again and again, and an allocator may keep its last few places for a while.
inline constexpr double cost_of_a_moving_byte = 8;
// A runtime's tables grow with its own heap, by up to this share of that.
inline constexpr double runtime_tables = 0.1;
// A collector lets its heap grow most while garbage comes fast, and then collects within 2 minutes. The
// detector needs as long again to see that.
inline constexpr Duration burst_of_garbage = std::chrono::minutes(4);
// A leak also raises the size that the garbage is a share of, so it takes this many times as long to pass it.
inline constexpr double time_to_outgrow_garbage = 1.75;
// Half of one of V8's pages, which are not all touched.
inline constexpr double bytes_of_heap_mapping = 128 * kib;
// The C and C++ runtimes never free up to about this much.
inline constexpr double usually_left_at_exit = 128 * kib;
// Beyond that, this share of a batch may stay.
inline constexpr double share_of_batch_that_stays = 0.02;
// With more falls, the detector judges the floor by itself.
inline constexpr std::size_t most_batches = 4;
// Batches differ by up to these factors in size and in pace.
inline constexpr double batch_size_factor = 1.1;
inline constexpr double batch_pace_factor = 2;
// A cache counts as full once a ceiling is this sure, and this share of the way is done.
inline constexpr double chance_of_full_cache = 0.95;
inline constexpr double share_of_full_cache = 0.8;
// Less than this is not worth a note.
inline constexpr double noted_bytes = 4 * mib;

// ---- It is level: waste
// No size class or cache explains this many times the live bytes, once that is also this much.
inline constexpr std::int64_t bloat_factor = 10;
inline constexpr std::int64_t bloat_bytes = 64 * mib;
// Less waste is not worth tuning for.
inline constexpr std::int64_t noted_waste = 32 * mib;

// ---- It kept its speed. A ratio is the aged process's typical call over a young copy's.
// Two healthy processes differ by up to about 15% from layout and caches alone.
inline constexpr double steady_slowdown = 0.25;
// A doubling, less what reading the clock adds to both sides.
inline constexpr double step_slowdown = 1.9;
// A call that takes this many times as long as after warm-up is slow beyond chance.
inline constexpr double telling_slowdown = 1.6;
// A large ratio that is no more than the warm-up's has not risen by this much since.
inline constexpr double slowdown_since_warm_up = 1.4;
// An allocator can begin at any age to give back pages that it needs again. On a busy virtual machine, each
// costs up to this.
inline constexpr Duration slowest_page_fault = std::chrono::microseconds(20);
// The order of free blocks, and with it what the caches can do, takes some laps of a heap to settle.
inline constexpr Duration work_before_slowdown = std::chrono::milliseconds(100);
// A command has no young copy, and a shared machine alone can double its times.
inline constexpr double malloc_slowdown = 2;

// ---- While it runs
// A whole program fills its caches and pools when its load begins, unless a limit is this near.
inline constexpr Duration start_up = std::chrono::seconds(20);
inline constexpr Duration limit_during_start_up = std::chrono::minutes(1);
// One look may be chance.
inline constexpr Duration shortest_lasting = std::chrono::seconds(2);
// A service that has been restarted fills its caches for this long, which wakes nobody unless a limit is
// this near.
inline constexpr Duration filling_time = std::chrono::hours(1);
inline constexpr Duration limit_while_filling = std::chrono::hours(4);

}  // namespace heapsoak::threshold
