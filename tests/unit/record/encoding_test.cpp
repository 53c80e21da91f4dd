#include "record/encoding.hpp"

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

namespace heapsoak {
namespace {

TEST(WatchOrder, KeepsBytesThatAreNotUtf8) {
  const CommandPlan command{.words = {"a\xFF", ""},
                            .loads = {{.program = "/b\xFE"}},
                            .env = {{"K\xE9", "\xC3"}},
                            .ready = {ReadyKind::output, {"up\x80"}, std::chrono::seconds(7)},
                            .stop = {SIGINT, std::chrono::seconds(9)}};
  const WatchOrder order = encoding::unpack_watch_order(
      encoding::pack({.command = command, .signals = {.ignored = UINT64_MAX}, .descriptors = {9}}));
  EXPECT_EQ(order.command.words, command.words);
  EXPECT_EQ(order.command.env, command.env);
  EXPECT_EQ(order.command.ready.kind, ReadyKind::output);
  EXPECT_EQ(order.command.ready.words, command.ready.words);
  EXPECT_EQ(order.command.ready.timeout, command.ready.timeout);
  EXPECT_EQ(order.command.stop, command.stop);
  EXPECT_EQ(order.command.loads.at(0).program, command.loads.at(0).program);
  EXPECT_EQ(order.signals.ignored, UINT64_MAX);
  EXPECT_THAT(order.descriptors, testing::ElementsAre(9));
}

TEST(StoredPlan, KeepsEveryKind) {
  for (WorkloadKind kind : AllKinds::blanks()) {
    if (auto* module = std::get_if<ModulePlan>(&kind)) module->file = "/m.so";
    PlanFacts facts;
    const Plan plan =
        encoding::decode_plan(encoding::encode_plan({.workloads = {{.name = "w", .kind = kind}}}, {}), facts);
    EXPECT_EQ(keys_of(plan.workloads.at(0).kind).name, keys_of(kind).name);
  }
}

TEST(StoredPlan, HasTheTraitsOfItsTimeAndTodaysForThoseThatItLacks) {
  WorkloadPlan workload{.name = "w", .kind = CommandPlan{.words = {"a"}, .loads = {{.words = {"b"}}}}};
  workload.traits.must_run_alone = false;
  nlohmann::json stored = nlohmann::json::parse(encoding::encode_plan({.workloads = {workload}}, {}));
  ASSERT_EQ(stored["workloads"][0].erase("age_unit"), 1);
  PlanFacts facts;
  const WorkloadTraits traits = encoding::decode_plan(stored.dump(), facts).workloads.at(0).traits;
  EXPECT_EQ(traits.age_unit, AgeUnit::milliseconds);
  EXPECT_FALSE(traits.must_run_alone);
}

TEST(StoredPlan, KeepsTheFactsOfBuildsApartFromThoseOfAnAllocatorOfTheSameName) {
  const AllocatorPlan build{.name = "mimalloc", .library = "/mi.wasm"};
  const Plan plan{.allocators = {{.name = "mimalloc"}},
                  .workloads = {{.name = "w", .kind = WasmPlan{}, .builds = Builds{{build}}}}};
  PlanFacts facts{.allocators = {{"mimalloc", {.version = "2.0.9"}}}};
  facts.workloads["w"].builds["/mi.wasm"].version = "Node 20";
  PlanFacts read;
  encoding::decode_plan(encoding::encode_plan(plan, facts), read);
  EXPECT_EQ(read.of(plan.allocators[0]).version, "2.0.9");
  EXPECT_EQ(read.of(plan.workloads[0], build).version, "Node 20");
}

}  // namespace
}  // namespace heapsoak
