// Placeholders, services, loads, files, and the allocators and known sites of one workload.
#include <gmock/gmock.h>

#include "config/masking.hpp"
#include "config/read_plan.hpp"
#include "support/sandbox.hpp"

namespace heapsoak {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class Neighbours : public testing::Test {
 protected:
  Plan whole(const std::string& text, const Overrides& overrides = {}) const {
    return complete_plan(parse_config(text, folder / "c.yaml"), overrides, {.cores = 2, .memory_bytes = gib},
                         {});
  }
  WorkloadPlan workload(const std::string& keys) const {
    return whole("allocators: [glibc]\nworkloads:\n  - {name: w, " + keys + "}").workloads.at(0);
  }
  CommandPlan command(const std::string& keys) const { return std::get<CommandPlan>(workload(keys).kind); }
  std::string refusal(const std::string& keys) const {
    return test::error_of([&] { workload(keys); });
  }

  test::Sandbox folder;
};

TEST(Placeholders, AreFilledAndLeaveAShellsAndAScriptsBracesAlone) {
  const auto filled = [](std::string_view text) {
    refuse_lookalikes(text, {"cache"}, "here");
    return fill_placeholders(text, [](const std::string& each) { return "<" + each + ">"; });
  };
  EXPECT_EQ(filled(R"({port}:{port.a-1}/{dir} {"p":{port}})"), R"(<port>:<port.a-1>/<dir> {"p":<port>})");
  EXPECT_EQ(filled(R"(\{dir} \{PORT} \{x})"), R"({dir} {PORT} \{x})");
  for (const char* text :
       {"${port} ${dir} ${PORT}", "{port_count} {port:80} { port } {port, host} {rid}", "{", "{}"})
    EXPECT_EQ(filled(text), text);
}

TEST(Placeholders, ThatLookLikeOursAreRefused) {
  for (const char* text : {"{PORT}", "{ports}", "{prot}", "{port.}", "{port.a.b}", "{Dir}", "{dir.cache}",
                           "{{port}}", "{port:cache}", "{port_cache}", "{cache.port}", "{ports.cache}"})
    EXPECT_THAT(test::error_of([&] { refuse_lookalikes(text, {"cache"}, "here"); }),
                testing::StartsWith("here: "))
        << text;
}

TEST_F(Neighbours, NamesWhereAPlaceholderIsMistyped) {
  folder.write("a.in", "listen {Port};");
  EXPECT_THAT(refusal("command: 'true {dir}', files: {a: a.in}"), HasSubstr("a.in: {Port} is none of"));
  EXPECT_THAT(refusal("command: 'true', env: {URL: ':{port.cahce}'}, services: {cache: 'true {port.cache}'}"),
              HasSubstr("did you mean {port.cache}?"));
  EXPECT_THAT(refusal("command: 'true {port}', load: 'true {port.web}'"),
              HasSubstr("nothing will listen there"));
  EXPECT_THAT(refusal("command: 'true', services: {a: {command: 'true', ready: {port.a}}}"),
              HasSubstr("in quotes"));
  EXPECT_EQ(refusal("command: 'true {port.db1} {port.admin}', services: {db2: 'true {port.db2}'}"),
            "no error");
}

TEST_F(Neighbours, RefusesWhatCannotBeSetUp) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"folder: nowhere", "nowhere is missing"},
      {"files: {a: nothing.in}", "nothing.in: No such file"},
      {"files: {../a: c.yaml}", "within {dir}"},
      {"setup: ./absent", "absent does not exist"},
      {R"(setup: "true a\ntrue b")", "it is one command"},
      {"setup: true && true", "it is one command"},
      {"services: {a: absent}", "no program 'absent'"},
      {"services: {'a b': 'true'}", "a service's name"},
      {"services: {a: {ready: none}}", "needs `command` or `image`"},
      {"services: {a: {command: 'true', load: 'true'}}", "load"},
      {"load: 'true', loads: {a: 'true'}", "not both"},
      {"known_sites: ['*']", "a known site is"},
      {"known_sites: [a], sites: false", "no stacks are sampled"},
      {"allocators: []", "empty"},
      {"allocators: [glibc, glibc]", "repeated"},
      {"allocators: [jemaloc]", "did you mean 'jemalloc'"},
      {"allocators: [{name: glibc, env: {MALLOC_ARENA_MAX: 1}}]", "already the name"}};
  for (const auto& [keys, cause] : cases) EXPECT_THAT(refusal("command: 'true', " + keys), HasSubstr(cause));
}

TEST_F(Neighbours, TakesAProgramAsReadyOnThePortThatItIsTold) {
  folder.write("site/web.in", "listen {port.web}; pass {port};");
  const CommandPlan plan = command(
      "command: 'true {dir}', folder: site, files: {web.conf: site/web.in}, ready: {timeout: 2m}, "
      "services: {web: 'true {dir}', redis: 'true {port.cache}', mute: 'true', own: {command: 'true {port.own}', ready: port}}");
  EXPECT_EQ(flag_for(plan.ready), "{port}");
  EXPECT_EQ(plan.ready.timeout, std::chrono::minutes(2));
  std::vector<std::string> checks;
  checks.reserve(plan.services.size());
  for (const CommandPlan& service : plan.services)
    checks.push_back(service.name + " " + flag_for(service.ready));
  EXPECT_THAT(checks, ElementsAre("web {port.web}", "redis {port.cache}", "mute none", "own {port.own}"));
  EXPECT_EQ(plan.services.at(0).directory, folder / "site");
}

TEST_F(Neighbours, RunsCellsAloneWhoseServiceHasAFixedAddress) {
  const auto runs_alone = [&](const std::string& service) {
    return workload("command: 'true {port}', load: 'true {port}', services: {db: " + service + "}")
        .traits.must_run_alone;
  };
  EXPECT_FALSE(runs_alone("'true {port.db}'"));
  EXPECT_FALSE(runs_alone("'true {dir}/socket'"));
  EXPECT_TRUE(runs_alone("'true 5432'"));
  EXPECT_TRUE(runs_alone("{command: 'true {dir}', ready: 5432}"));
}

TEST_F(Neighbours, GivesEachWorkloadItsOwnAllocators) {
  const std::string text = R"(allocators: [glibc, {name: two, base: glibc, env: {MALLOC_ARENA_MAX: 2}}]
workloads:
  - {name: usual, command: 'true'}
  - {name: picky, command: 'true', allocators: [two, jemalloc, {name: one, base: glibc}]})";
  const auto cells = [](const Plan& plan) {
    std::string all;
    for (const WorkloadPlan& each : plan.workloads) {
      for (const AllocatorPlan& allocator : plan.allocators_of(each))
        all += each.name + "/" + allocator.name + " ";
    }
    return all;
  };
  Plan plan = whole(text);
  EXPECT_EQ(cells(plan), "usual/glibc usual/two picky/two picky/jemalloc picky/one ");
  EXPECT_THAT(names_of(plan.allocators), ElementsAre("glibc", "two", "jemalloc", "one"));
  EXPECT_FALSE(plan.allocators_of(plan.workloads[1])[1].library.empty());
  EXPECT_EQ(cells(whole(text, {.allocators = "glibc"})), "usual/glibc ");
  EXPECT_EQ(cells(whole(text, {.allocators = "one"})), "picky/one ");
  plan.keep_first_allocator([](const WorkloadPlan&) { return true; });
  EXPECT_EQ(cells(plan), "usual/glibc picky/two ");
  EXPECT_THAT(names_of(plan.allocators), ElementsAre("glibc", "two"));
}

TEST_F(Neighbours, KeepsNoSecretOfAServiceASetupOrALoad) {
  const Plan plan = masked(whole(R"(allocators: [glibc]
workloads:
  - name: w
    command: 'true'
    setup: true --password S3cretOne
    loads: {env: true --token S3cretTwo}
    services:
      allocators: {command: true --password S3cretThree, env: {KEY: S3cretFour}}
      short: true --password S3cretFive
)"));
  EXPECT_THAT(plan.config_text, Not(HasSubstr("S3cret")));
  CommandPlan stored = std::get<CommandPlan>(plan.workloads.at(0).kind);
  stored.for_each_text(
      [](const std::string& text, const std::string&) { EXPECT_THAT(text, Not(HasSubstr("S3cret"))); });
  for (const char* term : {"setup", "load.buy", "service.cache"})
    EXPECT_THAT(masked_terms({{term, "[a --password S3cret Xq7zR9kkW]"}}, "w", "a").at(term),
                "[a --password '***' '***']");
}

}  // namespace
}  // namespace heapsoak
