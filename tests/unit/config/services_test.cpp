// On folders that are laid out as cgroups are.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include "config/files/container_names.hpp"
#include "config/kinds/host.hpp"
#include "config/read_plan.hpp"
#include "support/program.hpp"

namespace heapsoak::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

const std::string container_id(64, 'a');

class Services : public testing::Test {
 protected:
  Services() { tree_.write("cgroup.procs", "7\n"); }

  void fill(const fs::path& cgroup, const std::optional<std::string>& processes = {}) {
    tree_.write(cgroup / "cgroup.procs", processes.value_or(fmt::format("{}\n", sleeper_.pid())));
  }
  std::vector<std::string> names() { return names_of(ServiceFinder().below(tree_.path())); }
  Plan plan_with(const std::string& more = "") {
    return with_services(parse_config(
        fmt::format("workloads:\n- {{name: host, process: {{cgroup: '{}', each: true}}, ceiling: 1GiB}}\n{}",
                    tree_.path().string(), more),
        "c.yaml"));
  }

  Sandbox tree_;
  Program sleeper_{{"sleep", "600"}};
};

TEST_F(Services, AreUnitsContainersAndPlainCgroupsWithProcesses) {
  for (const char* cgroup :
       {"system.slice/web.service", "system.slice/system-getty.slice/getty@tty1.service",
        "system.slice/_cpu.service", "system.slice/db.service/payload", R"(system.slice/a\x2db c.scope)",
        "shop/api", "lxc.payload.old/init.scope", "user.slice/user@1000.service/app.slice/web.service",
        "user.slice/session-3.scope", "libpod_parent/conmon"})
    fill(cgroup);
  fill("system.slice/empty.service", "");
  fill("system.slice/hidden.service", "0\n");
  fill("system.slice/heapsoak.service", fmt::format("1\n{}\n", ::getpid()));
  fill(fmt::format("machine.slice/libpod-conmon-{}.scope", container_id));
  fill(fmt::format("machine.slice/libpod-{}.scope/container/inner.service", container_id));
  // A container without a name goes by its id, once it has had time to get one.
  eventually([&] { return names().size() == 9; });
  EXPECT_THAT(names(), UnorderedElementsAre("web", "getty@tty1", "cpu", "db", R"(a\x2db c)", "shop/api",
                                            "old", "user@1000/web", "aaaaaaaaaaaa"));
}

TEST_F(Services, ThatKeepEndingAtOnceAreNamed) {
  const Plan plan = plan_with();
  Roster roster;
  for (int start = 0; start < 5; ++start) {
    EXPECT_THAT(roster.call(plan).too_brief, IsEmpty());
    fs::create_directory(tree_ / "boot.service");
    fs::remove(tree_ / "boot.service");
  }
  EXPECT_THAT(roster.call(plan).too_brief, ElementsAre("boot"));
}

TEST_F(Services, HaveNoProcessInCommon) {
  fill("ci.service", "11\n");
  fill("ci.service/workers", "12\n11\n");
  fill("ci.service/workers/job.scope", "13\n");
  fill("plain", "14\n");
  fill("plain/inner", "15\n");
  std::map<std::string, std::vector<pid_t>> found;
  for (const FoundService& each : ServiceFinder().below(tree_.path()))
    found[each.name] = processes_of_service(each.folder);
  EXPECT_EQ(found,
            (decltype(found){{"ci", {11, 12}}, {"ci/job", {13}}, {"plain", {14}}, {"plain/inner", {15}}}));
}

TEST_F(Services, GetDistinctNamesAndTheirHostsTermsUnlessTheConfigHasThem) {
  for (const char* cgroup : {"a.slice/web.service", "b.slice/web.scope", "web", "db.service"}) fill(cgroup);
  const Plan plan = plan_with("- {name: db, process: {unit: db}}");
  EXPECT_THAT(names_of(plan.workloads), ElementsAre("db", "web", "web (2)", "web (3)"));
  EXPECT_EQ(plan.workloads.front().ceiling, std::nullopt);
  EXPECT_EQ(plan.workloads.back().ceiling, gib);
}

TEST_F(Services, KeepTheirWorkloadInAnotherCgroupAndGetANewOneOnlyOnceTheyHaveStayed) {
  fill("a.slice/web.service");
  const Plan plan = plan_with();
  fill("a.slice/web.service", "");
  fill("b.slice/web.service");
  fill("brief.scope");
  const Roster::Roll roll = Roster(std::chrono::hours(1)).call(plan);
  EXPECT_THAT(roll.running, ElementsAre("web"));
  ASSERT_THAT(names_of(roll.arrivals), ElementsAre("web"));
  EXPECT_THAT(std::get<ProcessPlan>(roll.arrivals.front().kind).text, HasSubstr("b.slice"));
}

TEST_F(Services, AreLeftOutPastTheLimitOnCells) {
  Plan plan = plan_with();
  EXPECT_THAT(plan.workloads, IsEmpty());
  for (std::size_t number = 0; number < most_cells + 3; ++number) fill(fmt::format("{}.scope", number));
  const Roster::Roll roll = Roster(Duration{}).call(plan);
  EXPECT_EQ(roll.arrivals.size(), most_cells);
  EXPECT_EQ(roll.left_out, 3U);
}

TEST_F(Services, InContainersAreNamedWithoutTheEngine) {
  const auto name = [&] { return find_container_name(container_id, {.parent = 40}, tree_.path()); };
  EXPECT_EQ(name(), "");
  tree_.write(
      fmt::format("var/lib/docker/containers/{}/config.v2.json", container_id),
      R"({"Config":{"Env":["A=,\"Name\":\"/x"]},"LogPath":"","Name":"/shop-web-1","MountPoints":{"/d":{"RW":true,"Name":"data"}}})");
  EXPECT_EQ(name(), "shop-web-1");
  tree_.write("proc/40/cmdline", fmt::format("conmon{0}-c{0}{1}{0}-n{0}cache{0}", '\0', container_id));
  EXPECT_EQ(name(), "cache");
  tree_.write(fmt::format("var/log/containers/web-0_shop_side-car-{}.log", container_id), "");
  EXPECT_EQ(name(), "shop/web-0/side-car");
}

TEST(WatchedProcess, RefusesWhatItCannotTake) {
  for (const auto& [keys, cause] : std::map<std::string, std::string>{
           {"process: {unit: a, each: true}", "`each` looks below a cgroup"},
           {"process: {each: false}", "it takes one of"},
           {"process: {each: true}, load: 'true'", "a load is for one service"},
           {"process: {container: a}, load: 'curl :{port}'", "no port or folder to fill in"},
           {"process: {container: a}, load: []", "names no program"},
           {"process: {container: a}, ready: port", "only a command takes this"}})
    EXPECT_THAT(
        error_of([config = "workloads: [{name: a, " + keys + "}]"] { parse_config(config, "c.yaml"); }),
        HasSubstr(cause));
}

}  // namespace
}  // namespace heapsoak::test
