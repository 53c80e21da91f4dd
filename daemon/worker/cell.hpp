#pragma once

#include <optional>

#include "worker/hosted_module.hpp"
#include "worker/pattern_engines.hpp"
#include "worker/replay/player.hpp"
#include "worker/sampler.hpp"

namespace heapsoak::worker {

// A loaded workload with its threads, carrying out the supervisor's commands.
class Cell {
 public:
  Cell(PageHeader& header, const ServingAllocator& allocator, const Counter* counter);

  void load_module(const char* path, std::span<const heapsoak_param> params);
  void load_pattern(pattern::PoolObserver observer);
  void load_trace();
  void take_turn(const protocol::Command& command);
  void finish();

 private:
  void settle_harness();
  void note_table_bytes();
  std::int64_t calls() const;
  void reload();
  void add_checksums(protocol::TurnDone& done);
  void call_until(std::int64_t stop, std::uint32_t turn);
  void send_sample(const Sample& sample, bool may_wait = false);

  PageHeader& header_;
  ServingAllocator allocator_;
  const Counter* counter_;
  std::span<Lane> lanes_;
  Inputs inputs_;
  Team team_;
  Sampler sampler_;
  std::optional<HostedModule> module_;
  std::optional<PatternEngines> pattern_;
  std::optional<Player> player_;
  std::int64_t settled_player_bytes_ = 0;
  std::int64_t next_checkpoint_;
  std::int64_t last_reload_call_ = 0;
  std::int64_t last_sampled_call_ = -1;
};

}  // namespace heapsoak::worker
