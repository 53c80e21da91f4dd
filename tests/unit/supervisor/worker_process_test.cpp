#include "supervisor/process/worker_process.hpp"

#include <gtest/gtest.h>

namespace heapsoak {
namespace {

using namespace std::chrono_literals;

// A worker with no mmap. It takes turns over the pipes, and writes its count of calls into the page's file.
constexpr const char* perl_worker = R"perl(
  my ($calls_at, $ready, $turn_done, $command_bytes) = @ARGV;
  open(my $commands, '<&=', 3) and open(my $replies, '>&=', 4) and open(my $page, '+<&=', 5) or die $!;
  syswrite $replies, pack('LL', $ready, 0);
  while (sysread $commands, my $command, $command_bytes) {
    my ($order, $turn, $until_call) = unpack 'LLq', $command;
    exit 0 if $order != 0;
    sysseek $page, $calls_at, 0;
    syswrite $page, pack('q', $until_call);
    syswrite $replies, pack('LLq', $turn_done, 8, $until_call);
  }
)perl";

Launch perl(const std::string& program) {
  return {.command = {"/usr/bin/perl", "-e", program,
                      std::to_string(sizeof(PageHeader) + offsetof(ThreadPage, calls)),
                      std::to_string(static_cast<int>(protocol::Reply::ready)),
                      std::to_string(static_cast<int>(protocol::Reply::turn_done)),
                      std::to_string(sizeof(protocol::Command))},
          .memory_limit = gib,
          .call_timeout = 60s};
}

TEST(WorkerProcess, TakesTurnsWithoutMappingThePage) {
  EventLoop loop;
  ProcessState state;
  std::vector<std::int64_t> told;
  const WorkerEvents events{
      .turn_done = [&](const protocol::TurnDone& done) { told.push_back(done.reading.age); }};
  WorkerProcess process(loop, perl(perl_worker), state, {}, events, [] {});
  process.take_turn({.until_call = 100}, [] {});
  process.take_turn({.until_call = 250}, [&] { process.finish([&] { loop.stop(); }); });
  loop.run();
  EXPECT_EQ(told, (std::vector<std::int64_t>{100, 250}));
  EXPECT_EQ(state.latest.age, 250);
  EXPECT_EQ(state.end->kind, EndKind::finished) << state.end->last_output;
}

TEST(WorkerProcess, IsStoppedIfItWritesNonsenseToItsPipe) {
  EventLoop loop;
  ProcessState state;
  const WorkerProcess process(loop, perl("open(my $pipe, '>&=', 4); syswrite $pipe, 'x' x 100; sleep 100"),
                              state, {}, {}, [&] { loop.stop(); });
  loop.run();
  EXPECT_EQ(state.end->kind, EndKind::crash);
}

}  // namespace
}  // namespace heapsoak
