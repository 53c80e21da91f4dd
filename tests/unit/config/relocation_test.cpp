#include "config/kinds/relocation.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "config/read_plan.hpp"
#include "support/sandbox.hpp"

namespace heapsoak {
namespace {

using testing::ElementsAre;

class Relocation : public testing::Test {
 protected:
  Relocation() {
    fs::create_directories(root / "ci");
    folder.write("my repo/shop", "");
  }

  Plan moved(const std::string& workload, const fs::path& config) {
    Plan plan = parse_config("workloads: [{name: a, " + workload + "}]", config);
    relocate(plan, root, "/own");
    return plan;
  }
  static const CommandPlan& command_in(const Plan& plan) {
    return std::get<CommandPlan>(plan.workloads[0].kind);
  }

  test::Sandbox folder;
  fs::path root = fs::canonical(folder.path()) / "my repo";
};

TEST_F(Relocation, MovesEveryWayOfNamingTheTree) {
  const Plan plan =
      moved(fmt::format("command: ['{0}/shop', '--data={0}/data', '{0}-old/x', ../shop, ../../key], "
                        "env: {{PATH: '/bin:{0}/bin'}}",
                        root.string()),
            root / "ci/soak.yaml");
  EXPECT_EQ(command_in(plan).directory, "/own/ci");
  EXPECT_THAT(command_in(plan).words, ElementsAre("/own/shop", "--data=/own/data", root.string() + "-old/x",
                                                  "../shop", root.parent_path() / "key"));
  EXPECT_EQ(command_in(plan).env.at("PATH"), "/bin:/own/bin");
}

TEST_F(Relocation, MovesWhatAConfigOutsideNamesInside) {
  const Plan plan = moved("command: ['my repo/shop', other]", root.parent_path() / "soak.yaml");
  EXPECT_EQ(command_in(plan).directory, root.parent_path());
  EXPECT_THAT(command_in(plan).words, ElementsAre("/own/shop", "other"));
}

TEST_F(Relocation, LeavesTheInputsThatTheUserHas) {
  const Plan plan = moved("module: out/a.so, inputs: [shop, out/made]", root / "soak.yaml");
  EXPECT_EQ(std::get<ModulePlan>(plan.workloads[0].kind).file, "/own/out/a.so");
  EXPECT_THAT(plan.workloads[0].input_paths, ElementsAre(root / "shop", "/own/out/made"));
}

}  // namespace
}  // namespace heapsoak
