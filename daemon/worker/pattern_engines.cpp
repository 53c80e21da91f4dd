#include "worker/pattern_engines.hpp"

#include <sys/stat.h>

#include "worker/channel.hpp"

namespace heapsoak::worker {
namespace {

pattern::ProgramView read_program(int descriptor) {
  struct stat file {};
  ::fstat(descriptor, &file);
  void* packed = map_table_bytes(file.st_size);
  if (file.st_size == 0 || ::pread(descriptor, packed, file.st_size, 0) != file.st_size)
    refuse("cannot read the compiled pattern");
  ::close(descriptor);
  return pattern::unpack(packed);
}

}  // namespace

PatternEngines::PatternEngines(const WorkerSetup& setup, const ServingAllocator& allocator,
                               pattern::PoolObserver observer)
    : engines_(map_table<pattern::Engine>(setup.threads)) {
  const pattern::ProgramView program = read_program(protocol::inputs_descriptor);
  pattern::Host host{.seed = setup.seed,
                     .clock = setup.clock,
                     .purge = allocator.adapter != nullptr ? allocator.adapter->purge : nullptr,
                     .observer = observer};
  for (pattern::Engine& engine : engines_) {
    if (!engine.open(program, host)) refuse("%s", engine.failure());
    ++host.thread_index;
  }
}

void PatternEngines::start(Lane& lane) {
  pattern::Engine& engine = engines_[lane.index];
  if (!engine.prefill()) refuse("%s", engine.failure());
  lane.call = [](void* state, const std::uint8_t*, std::size_t) {
    return static_cast<pattern::Engine*>(state)->call() ? 0 : 1;
  };
  lane.state = &engine;
  lane.failure = engine.failure();
  if (engine.times_itself()) lane.own_ticks = &engine.timed_ticks();
}

std::int64_t PatternEngines::table_bytes() const {
  std::size_t bytes = 0;
  for (const pattern::Engine& engine : engines_) bytes += engine.table_bytes();
  return static_cast<std::int64_t>(bytes);
}

}  // namespace heapsoak::worker
