// Cells that fail under a daemon, and a daemon that meets faults of its own.
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <csignal>

#include "base/error.hpp"
#include "base/text.hpp"
#include "support/http.hpp"
#include "support/soak.hpp"

namespace heapsoak::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const std::string paced_allocations = calls_config("allocate", 4, "rate: 1000");

double elapsed_of(const LiveSoak& live) {
  return series_value(live.metrics(), "heapsoak_elapsed_seconds").value();
}

void await_stored_samples(const LiveSoak& live, int least) {
  const std::string query =
      fmt::format("SELECT min(n) >= {} FROM (SELECT count(*) n FROM samples GROUP BY process)", least);
  ASSERT_TRUE(eventually([&] { return sql(live.folder(), query) == "1\n"; }));
}

TEST(Restart, OfOneCellLeavesTheOthersTheirProcesses) {
  LiveSoak live("serve", calls_config("crash-on-jemalloc", 500), "--allocators glibc,jemalloc");
  const std::string name = "crash-on-jemalloc";
  const pid_t bystander_process = live.workers().at(name + "/glibc/timed");
  ASSERT_TRUE(eventually([&] { return live.has_finding("crash", name, "jemalloc"); }));
  EXPECT_TRUE(eventually([&] {
    EXPECT_TRUE(live.has_finding("crash", name, "jemalloc"));
    EXPECT_EQ(http_request(live.url("/-/ready")).status, 200);
    return live.value("calls_total", name, "jemalloc") == 3 * 499;
  }));
  EXPECT_GE(elapsed_of(live), 1 + 2);
  EXPECT_THAT(live.program().err(), HasSubstr("starting it again in 2.00 s"));
  EXPECT_EQ(live.workers().at(name + "/glibc/timed"), bystander_process);
  const SoakOutcome stopped = live.stop(SIGTERM);
  EXPECT_EQ(stopped.status, 0);
  EXPECT_GE(stopped.cell(name, "jemalloc")["restarts"], 2);
  EXPECT_THAT(kinds(stopped.cell(name)), IsEmpty());
}

TEST(Restart, KeepsAFindingForOneHealthyWindow) {
  LiveSoak live("serve", "trend: {window: 3s}\n" + paced_allocations, "--allocators glibc --checks budget");
  const double killed_at = elapsed_of(live);
  ::kill(live.workers().at("allocate/glibc/timed"), SIGKILL);
  ASSERT_TRUE(eventually([&] { return live.has_finding("crash", "allocate"); }));
  EXPECT_THAT(live.cell("allocate")["findings"].dump(), HasSubstr("SIGKILL"));
  EXPECT_TRUE(eventually([&] { return !live.has_finding("crash", "allocate"); }));
  EXPECT_GE(elapsed_of(live), killed_at + 1 + 3);
  EXPECT_EQ(live.cell("allocate")["verdict"], "pass");
  EXPECT_EQ(live.cell("allocate")["allocations_per_call"], 4);
}

TEST(Restart, AtTheLimitAndOfTheDaemonLeavesALeakUnbroken) {
  LiveSoak live("serve", "workloads:\n" + scenario("heaps", "leak", 4000, "rate: 2000"),
                "--allocators glibc --memory-limit 48MiB");
  ASSERT_TRUE(eventually([&] { return live.has_finding("leak", "leak"); }));
  ASSERT_TRUE(eventually([&] {
    EXPECT_TRUE(live.has_finding("leak", "leak"));
    return live.value("cell_restarts_total", "leak") >= 1 && live.value("cell_age_seconds", "leak") > 1.5;
  }));
  for (const int signal : {SIGKILL, SIGTERM}) {
    live.restart(signal);
    EXPECT_TRUE(live.has_finding("leak", "leak"));
    EXPECT_TRUE(live.has_finding("memory_limit", "leak"));
  }
  live.folder().write("soak.yaml", "workloads:\n" + scenario("heaps", "leak", 0, "rate: 1"));
  live.restart(SIGTERM);
  EXPECT_THAT(kinds(live.cell("leak")), IsEmpty());
}

TEST(Daemon, ForgetsFailedCallsAfterAWindow) {
  const LiveSoak live("serve", "trend: {window: 2s}\nworkloads: [{name: m, module: m.so, rate: 100}]",
                      "--allocators glibc --checks budget", [](const Sandbox& folder) {
                        folder.write("m.c",
                                     "int heapsoak_call(void) { static int calls; return ++calls < 200; }");
                        compile_library(folder, {"m.c", "-o", "m.so"});
                      });
  ASSERT_TRUE(eventually([&] { return live.has_finding("error", "m"); }));
  EXPECT_TRUE(eventually([&] { return !live.has_finding("error", "m"); }));
  EXPECT_EQ(live.value("call_errors_total", "m"), 199);
}

TEST(Resume, MakesTheCallsThatAreLeftInNewProcesses) {
  LiveSoak live("run", paced_allocations + scenario("calls", "crash", 5), "--calls 4000 --allocators glibc");
  ASSERT_TRUE(
      eventually([&] { return sql(live.folder(), "SELECT max(calls) > 500 FROM samples") == "1\n"; }));
  live.stop(SIGKILL);
  const std::string flags = "--calls 4000 --allocators glibc --resume";
  const SoakOutcome changed = soak_in(live.folder(), calls_config("allocate", 5, "rate: 1000"), flags);
  EXPECT_EQ(changed.status, 2);
  EXPECT_THAT(changed.err, HasSubstr("another build or setting of allocate on glibc"));
  for (const char* remark : {"Going on after", "is complete"}) {
    const SoakOutcome resumed =
        soak_in(live.folder(), paced_allocations + scenario("calls", "crash", 5), flags);
    EXPECT_THAT(resumed.err, HasSubstr(remark));
    EXPECT_EQ(resumed.status, 1);
    EXPECT_EQ(resumed.cell("allocate")["calls"], 4000);
    EXPECT_EQ(resumed.cell("allocate")["allocations_per_call"], 4);
    EXPECT_EQ(resumed.cell("allocate")["verdict"], "pass") << resumed.out;
    EXPECT_LT(resumed.cell("allocate")["resident_history"].back()["calls"], 4000);
    EXPECT_THAT(kinds(resumed.cell("crash")), ElementsAre("crash"));
  }
}

TEST(Resume, RefusesADamagedOrNewerStoreAndLeavesItUntouched) {
  const std::vector<std::pair<std::function<void(const Sandbox&)>, std::string>> faults{
      {[](const Sandbox& folder) { sql(folder, "PRAGMA user_version = 99"); }, "format 99"},
      {[](const Sandbox& folder) { folder.write("out/run.db", std::string(9000, 'x')); }, "not a database"},
      {[](const Sandbox& folder) { fs::resize_file(folder / "out/run.db", 20'000); }, "run.db"},
      {[](const Sandbox& folder) {
         folder.write("out/run.db", folder.read("out/run.db").replace(12'288, 8192, 8192, 'x'));
       },
       "damaged"}};
  for (const auto& [damage, cause] : faults) {
    const Sandbox folder;
    soak_in(folder, module_config("empty"), "--checks budget --calls 200 --allocators glibc");
    damage(folder);
    const std::string before = folder.read("out/run.db");
    for (const char* command : {"serve", "run"}) {
      const Outcome outcome =
          run_program(heapsoak_command({command, "soak.yaml", "--out", "out", "--resume", "--calls", "300",
                                        "--allocators", "glibc", "--listen", "off"}),
                      folder.path());
      EXPECT_EQ(outcome.status, 2) << cause;
      EXPECT_THAT(outcome.err, HasSubstr(cause));
      EXPECT_TRUE(folder.read("out/run.db") == before) << cause;
    }
  }
}

TEST(Daemon, GoesOnWhileItsStoreCannotGrowAndLosesNothing) {
  LiveSoak live("serve", paced_allocations, "--allocators glibc");
  await_stored_samples(live, 2);
  const auto limit_files_to = [&](rlim_t bytes) {
    const rlimit limit{bytes, RLIM_INFINITY};
    ASSERT_EQ(::prlimit(live.program().pid(), RLIMIT_FSIZE, &limit, nullptr), 0);
  };
  limit_files_to(20'000);
  ASSERT_TRUE(eventually([&] { return series_value(live.metrics(), "heapsoak_store_up") == 0; }));
  const double calls = live.value("calls_total", "allocate").value();
  EXPECT_TRUE(eventually([&] { return live.value("calls_total", "allocate") > calls + 1000; }));
  EXPECT_THAT(live.program().err(), HasSubstr("cannot be stored"));
  limit_files_to(RLIM_INFINITY);
  EXPECT_TRUE(eventually([&] { return series_value(live.metrics(), "heapsoak_store_up") == 1; }));
  EXPECT_EQ(live.stop(SIGTERM).status, 0);
  EXPECT_EQ(sql(live.folder(), "PRAGMA integrity_check"), "ok\n");
  EXPECT_EQ(sql(live.folder(),
                "SELECT max(gap) < 600 FROM (SELECT calls - lag(calls) OVER (PARTITION BY process ORDER BY "
                "calls) gap FROM samples)"),
            "1\n");
}

TEST(Daemon, FindsNothingAfterTheMachineStoodStill) {
  LiveSoak live("serve", "call_timeout: 1s\n" + calls_config("busy", 20'000, "schedule: free"),
                "--allocators glibc --checks budget");
  const pid_t worker = live.workers().at("busy/glibc/timed");
  ::kill(live.program().pid(), SIGSTOP);
  ::kill(worker, SIGSTOP);
  const auto frozen_until = std::chrono::steady_clock::now() + 2s;
  eventually([&] { return std::chrono::steady_clock::now() > frozen_until; });
  ::kill(live.program().pid(), SIGCONT);
  const double calls = live.value("calls_total", "busy").value();
  ::kill(worker, SIGCONT);
  EXPECT_TRUE(eventually([&] { return live.value("calls_total", "busy") > calls + 20; }));
  EXPECT_THAT(kinds(live.cell("busy")), IsEmpty());
}

TEST(Daemon, FindsNothingWhenTheClockIsSet) {
  const Sandbox clock;
  const fs::path offset = clock.write("offset", "+0");
  ::setenv("FAKETIME_TIMESTAMP_FILE", offset.c_str(), 1);
  ::setenv("FAKETIME_NO_CACHE", "1", 1);
  ::setenv("FAKETIME_DONT_FAKE_MONOTONIC", "1", 1);
  // libfaketime also moves timers of the monotonic clock, which setting the clock does not.
  clock.write("timers.c", R"(#include <sys/syscall.h>
#include <unistd.h>
int timerfd_settime(int timer, int flags, void* to, void* was) { return syscall(SYS_timerfd_settime, timer, flags, to, was); })");
  compile_library(clock, {"timers.c", "-o", "timers.so"});
  ::setenv("LD_PRELOAD", (clock / "timers.so /usr/$LIB/faketime/libfaketimeMT.so.1").c_str(), 1);
  LiveSoak live("serve", "call_timeout: 5s\n" + calls_config("busy", 1000), "--allocators glibc");
  ::unsetenv("LD_PRELOAD");
  for (const char* step : {"+40y", "-20y"}) {
    replace_file(offset, step);
    const double calls = live.value("calls_total", "busy").value();
    EXPECT_TRUE(live.reload());
    EXPECT_TRUE(eventually([&] { return live.value("calls_total", "busy") > calls + 500; }));
  }
  EXPECT_LT(elapsed_of(live), 600);
  const SoakOutcome stopped = live.stop(SIGTERM);
  EXPECT_THAT(kinds(stopped.cell("busy")), IsEmpty());
  std::set<std::string> years;
  for (const std::string& line : split(trim(stopped.err), '\n')) years.insert(line.substr(0, 4));
  EXPECT_GE(years.size(), 3) << stopped.err;
}

TEST(Daemon, TellsAServiceManagerHowItIsDoing) {
  const Sandbox folder;
  const Descriptor socket(::socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  (folder / "notify").native().copy(address.sun_path, sizeof address.sun_path - 1);
  ASSERT_EQ(::bind(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
  folder.write("soak.yaml", "workloads: [{name: a, command: [sh, -c, 'env >seen; exec sleep 600']}]");
  Words command = heapsoak_command({"serve", "soak.yaml", "--listen", "off", "--allocators", "glibc"});
  command.insert(command.begin(), {"env", fmt::format("NOTIFY_SOCKET={}", address.sun_path)});
  Program daemon(command, folder.path());
  const auto hears = [&](std::string_view wanted) {
    return eventually([&] {
      std::array<char, 64> message{};
      return ::recv(socket.get(), message.data(), message.size() - 1, 0) > 0 && wanted == message.data();
    });
  };
  ASSERT_TRUE(hears("READY=1"));
  EXPECT_TRUE(hears("WATCHDOG=1"));
  ::kill(daemon.pid(), SIGHUP);
  EXPECT_TRUE(hears("RELOADING=1"));
  EXPECT_TRUE(hears("READY=1"));
  EXPECT_EQ(daemon.stop(SIGTERM).status, 0);
  EXPECT_TRUE(hears("STOPPING=1"));
  EXPECT_THAT(folder.read("seen"), testing::Not(HasSubstr("NOTIFY_SOCKET")));
}

}  // namespace
}  // namespace heapsoak::test
