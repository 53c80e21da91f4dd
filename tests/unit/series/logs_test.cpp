#include <fmt/format.h>
#include <gmock/gmock.h>

#include "series/csv.hpp"
#include "support/sandbox.hpp"

namespace heapsoak::series {
namespace {

using testing::HasSubstr;

// As "name: 0=1024 60=2048", in bytes, with times from each series' first.
std::string sizes_in(const std::string& log, const CsvOptions& options = {}) {
  std::string text;
  for (const Series& series : read_csv(log, options).series) {
    text += (text.empty() ? "" : "; ") + series.name + (series.unit == ValueUnit::bytes ? ":" : " (bare):");
    for (const Point& point : series.points)
      text += fmt::format(" {}={}", point.time - series.points[0].time, point.value);
  }
  return text;
}

TEST(Logs, PidstatGoesOnPastMidnightAndKeepsItsReportsApart) {
  const std::string log =
      "Linux 6.1.0 (h) \t01/02/24 \t_x86_64_\t(2 CPU)\n\n"
      "11:59:30 PM UID PID minflt/s majflt/s VSZ RSS %MEM Command\n11:59:30 PM 0 7 1,00 0,00 90 4 0,1 web\n\n"
      "11:59:30 PM UID PID %usr %system %guest %wait %CPU CPU Command\n11:59:30 PM 0 7 1 2 3 4 5 1 web\n\n"
      "12:00:30 AM UID PID minflt/s majflt/s VSZ RSS %MEM Command\n12:00:30 AM 0 8 1,00 0,00 95 1,5M 0,1 web\n"
      "Average: 0 7 1,00 0,00 92 5 0,1 web\n";
  EXPECT_EQ(sizes_in(log), "web: 0=4096 60=1572864");
  EXPECT_EQ(sizes_in(log, {.values = {"vsz"}}), "web: 0=92160 60=97280");
  EXPECT_THAT(test::error_of([&] { read_csv(log, {.values = {"VS"}}); }), HasSubstr("did you mean 'VSZ'"));
}

TEST(Logs, TopTellsProcessesOfOneNameApart) {
  const auto look = [](const char* time, const char* size) {
    return fmt::format(
        "top - {} up 1 day,  1 user\nMiB Mem : 1 total\n\n PID USER VIRT RES S COMMAND\n"
        " 1 root 9 {} S web\n 2 root 9 8 S web\n 3 root 0 0 I kworker/0\n\n",
        time, size);
  };
  EXPECT_EQ(sizes_in(look("10:00:00", "100") + look("10:00:05", "1.5g")),
            "web[1]: 0=102400 5=1610612736; web[2]: 0=8192 5=8192");
}

TEST(Logs, LoopsTakeTheTimeInAnyFormOfDate) {
  for (const auto& [first, second] :
       {std::pair{"Tue Jan  2 10:00:00 UTC 2024", "Tue Jan  2 10:01:00 UTC 2024"},
        {"Tue 02 Jan 2024 10:00:00 AM IST", "Tue 02 Jan 2024 10:01:00 AM IST"},
        {"=== 2024-01-02T10:00:00+01:00 ===", "=== 2024-01-02T10:01:00+01:00 ==="},
        {"1700000000", "1700000060"},
        {"23:59:30", "00:00:30"}}) {
    const auto loop = [&, times = std::array{first, second}](const char* look) {
      return sizes_in(fmt::format("{}\r\n{}\r\n{}\r\n{}\r\n", times[0], fmt::format(fmt::runtime(look), 1),
                                  times[1], fmt::format(fmt::runtime(look), 2)));
    };
    EXPECT_EQ(loop("PID RSS COMMAND\n7 {} /usr/bin/python3 -u /srv/job.py --key secret"),
              "python3 job.py: 0=1024 60=2048")
        << first;
    EXPECT_EQ(loop("www 7 0.0 0.1 900 {} ? Ssl 09:00 0:01 ./web -v"), "web: 0=1024 60=2048") << first;
    EXPECT_EQ(loop("PID User Command Swap USS PSS RSS\n7 www ./web -p 80 0 1 1 {}"), "web: 0=1024 60=2048")
        << first;
    EXPECT_EQ(loop("Name:\tweb\nVmRSS:\t {} kB"), "web: 0=1024 60=2048") << first;
    EXPECT_EQ(
        loop("CONTAINER ID   NAME   CPU %   MEM USAGE / LIMIT   MEM %\nab12   web   1%   {}kB / 2GB   1%"),
        "web: 0=1024 60=2048")
        << first;
  }
}

TEST(Logs, OtherToolsHaveTheirOwnTimes) {
  EXPECT_EQ(sizes_in("Time,Name,MemUsage\n1700000000,a,\"1MiB / 2GiB\"\n1700000000,b,\"2MiB / 2GiB\"\n"),
            "a: 0=1048576; b: 0=2097152");
  EXPECT_EQ(sizes_in("memusage,name,time\n1KiB / 2GiB,a,1700000000000\n2KiB / 2GiB,a,1700000000500\n"),
            "a: 0=1024 0.5=2048");
  EXPECT_EQ(
      sizes_in("Name,Time,MemUsage\n1234567890,1700000000,1KiB / 2GiB\n1234567890,1700000005,2KiB / 2GiB\n"),
      "1234567890: 0=1024 5=2048");
  EXPECT_EQ(
      sizes_in("CMDLINE python a.py\nMEM 1.5 1700000000.0\nCHLD 0 2.0 1700000000.0\nMEM 2.0 1700000002.0\n"),
      "child-0: 0=2097152; python a.py: 0=1572864 2=2097152");
  EXPECT_EQ(
      sizes_in(
          "# Elapsed time   CPU (%)     Real (MB)   Virtual (MB)\n 0.000 5.0 1.000 9.000\n 2.000 5.0 2.000 9.000\n"),
      "Real: 0=1048576 2=2097152");
  const std::string head = "procs --memory--\n r b swpd free buff cache si so bi bo in cs";
  EXPECT_EQ(sizes_in(head + " UTC\n1 0 0 4 3 2 0 0 0 0 1 1 2024-01-02 10:00:00\n", {.values = {"free"}}),
            "free: 0=4096");
  EXPECT_THAT(test::error_of([&] { read_csv(head + "\n1 0 0 4 3 2 0 0 0 0 1 1\n"); }), HasSubstr("-t"));
}

TEST(Logs, ABadCellIsNamedByItsLineAndAHalfWrittenOneIsLeftOut) {
  EXPECT_THAT(test::error_of(
                  [] { read_csv("10:00:00 VmRSS: 1 kB\n\n10:00:01 VmRSS: 2 kB\n10:00:02 VmRSS: x kB\n"); }),
              HasSubstr("line 4"));
  EXPECT_EQ(sizes_in("10:00:00 VmRSS: 100 kB\n10:00:01 VmRSS: 1"), "VmRSS: 0=102400");
  EXPECT_EQ(sizes_in("10:00:00 VmRSS: 100 kB\n10:00:01 VmRSS: 200 kB"), "VmRSS: 0=102400 1=204800");
}

TEST(Logs, ATableThatOnlyResemblesOneIsReadAsATable) {
  EXPECT_EQ(sizes_in("ELAPSED RSS\n0 1\n5 2\n"), "RSS (bare): 0=1 5=2");
  EXPECT_EQ(sizes_in("elapsed,MemUsage\n0,1KiB\n5,2KiB\n"), "MemUsage: 0=1024 5=2048");
}

TEST(Logs, ColourCodesAndAMissingHeaderDoNoHarm) {
  EXPECT_EQ(sizes_in("10:00:00 \x1B[01;31m\x1B[KVmRSS\x1B[m\x1B[K:\t1\u00A0kB\n"), "VmRSS: 0=1024");
  EXPECT_EQ(sizes_in("1700000000,0.4%,web,1KiB / 2GiB\n1700000005,0.4%,web,2KiB / 2GiB\n"),
            "web: 0=1024 5=2048");
}

TEST(Logs, AHeaderGivesItsUnit) {
  EXPECT_EQ(
      sizes_in("time,rss_kb,Real (MB),heapMB,heap_bytes,thumb,kB/s,a_b\n0,1,1,1,1,1,1,1\n"),
      "rss_kb: 0=1024; Real (MB): 0=1048576; heapMB: 0=1048576; heap_bytes: 0=1; thumb (bare): 0=1; kB/s (bare): 0=1; a_b (bare): 0=1");
}

}  // namespace
}  // namespace heapsoak::series
