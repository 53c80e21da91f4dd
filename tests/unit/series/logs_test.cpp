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

std::string refusal_of(const std::string& log, const CsvOptions& options = {}) {
  return test::error_of([&] { read_csv(log, options); });
}

// Looks a minute apart, each under its date. In `look`, {0} counts them from 1.
std::string loop_of(std::string_view look, int count = 2,
                    const char* date = "Wed Dec 30 10:{:02}:00 UTC 2026") {
  std::string log;
  for (int i = 1; i <= count; ++i)
    log += fmt::format(fmt::runtime(date), i) + '\n' + fmt::format(fmt::runtime(look), i) + '\n';
  return log;
}

TEST(Logs, PsHasBlanksInItsDatesAndNames) {
  for (const char* look : {
           "PID STARTED RSS COMMAND\n7 Dec 12 {0} Web Content",
           "PID STARTED RSS COMMAND\n7 Dez 12 {0} Web Content",
           "PID STARTED RSS COMMAND\n7 09:15:00 {0} Web Content",
           "PID STARTED RSS COMMAND\n7 Sat Dec  5 09:15:00 2026 {0} Web Content",
           "STARTED RSS COMMAND\nSat Dec 12 09:15:00 2026 {0} Web Content",
           "COMMAND RSS VSZ STARTED\nWeb Content {0} 900 Dec 12",
           "COMMAND RSS STARTED\nWeb Content {0} Sat Dec 12 09:15:00 2026",
           "COMMAND         PID   RSS COMMAND\nWeb Content       7     {0} ./browser -tab 3",
           "COMMAND STARTED RSS\nWeb Content Sat Dec 12 09:15:00 2026 {0}",
           "TIME RSS COMMAND\n00:00:01 {0} Web Content",
           "PID RSS CMD\n7 {0}  \\_ Web Content",
       })
    EXPECT_EQ(sizes_in(loop_of(look)), "Web Content: 0=1024 60=2048") << look;
  EXPECT_EQ(sizes_in(loop_of("PID RSS COMMAND\n7 {0} Web Content\n8 4 Web Worker 2x")),
            "Web Content: 0=1024 60=2048; Web Worker 2x: 0=4096 60=4096");
}

TEST(Logs, ProcessesWithNoIdAreToldApartByTheirOrder) {
  EXPECT_EQ(sizes_in(loop_of("RSS COMMAND\n9 web\n{0} web")),
            "web[#1]: 0=9216 60=9216; web[#2]: 0=1024 60=2048");
  EXPECT_EQ(sizes_in(loop_of("  {0}")), "value (bare): 0=1 60=2");
  EXPECT_EQ(sizes_in(loop_of("200000000{0}")), "value (bare): 0=2000000001 60=2000000002");
}

TEST(Logs, ATimeMayBeginEachLine) {
  EXPECT_EQ(sizes_in("2026-12-30 10:00:00 PID RSS COMMAND\n2026-12-30 10:00:00 7 1 web\n"), "web: 0=1024");
  EXPECT_EQ(sizes_in("Dec 30 10:00:00 PID RSS COMMAND\nDec 30 10:00:00 7 1 web\n"
                     "Dec 30 10:01:00 PID RSS COMMAND\nDec 30 10:01:00 7 2 web\n"),
            "web: 0=1024 60=2048");
  EXPECT_EQ(sizes_in("2026-12-30 10:00:00 web 3m 1Mi\n2026-12-30 10:01:00 web 3m 2Mi\n"),
            "web: 0=1048576 60=2097152");
  EXPECT_EQ(sizes_in("Wed Dec 30 10:00:00 UTC 2026 5\nThu Dec 31 10:00:00 UTC 2026 6\n"),
            "column 2 (bare): 0=5 86400=6");
}

TEST(Logs, DockerIsReadInAnyFormat) {
  for (const char* look : {
           "web {0}KiB / 2GiB",
           "web: {0}KiB / 2GiB (0.1%)",
           "0123456789ab\tweb\t5MB / 9MB\t{0}KiB / 2GiB\t12",
           "name=web cpu=1.5% mem={0}KiB / 2GiB",
           "{0}KiB / 2GiB|web\n0B / 0B|stopped",
           "Status,Name,Note,MemUsage\nup 3 hours,web,,{0}KiB / 2GiB",
           "NAME NET I/O MEM USAGE / LIMIT\nweb 5MB / 9MB {0}KiB / 2GiB",
           R"({{"BlockIO":"0B / 0B","ID":"ab","MemUsage":"{0}KiB / 2GiB","Name":"web"}})",
           R"({{"container":"web","memory":{{"raw":"{0}KiB / 2GiB","percent":"1%"}}}})",
           "[\n {{\n  \"name\": \"web\",\n  \"mem_usage\": \"{0}KiB / 2GiB\"\n }}\n]",
       })
    EXPECT_EQ(sizes_in(loop_of(look)), "web: 0=1024 60=2048") << look;
  EXPECT_EQ(sizes_in(loop_of("NAME CPU % MEM %\nweb 9% {0}%")), "web (bare): 0=1 60=2");
  EXPECT_EQ(sizes_in(loop_of("ID NAME NET IO MEM USAGE / LIMIT\nab web 5MB / 9MB {0}MB / 2GB")),
            "web: 0=1000000 60=2000000");
  EXPECT_EQ(sizes_in(R"({"time":"10:00:00","Name":"a","MemUsage":"1KiB / 2GiB"})"
                     "\n"
                     R"({"time":"10:00:09","Name":"a","MemUsage":"2KiB / 2GiB"})"
                     "\n"),
            "a: 0=1024 9=2048");
}

TEST(Logs, KubectlNamesPodsContainersAndNodes) {
  for (
      const auto& [look, name] : {
          std::pair{"NAME CPU(cores) MEMORY(bytes)\nweb-0 900m {0}Mi", "web-0"},
          {"web-0 900m {0}Mi", "web-0"},
          {"NAMESPACE POD NAME CPU(cores) MEMORY(bytes)\nshop web-0 app 9m {0}Mi\n ____ ____\n 9m {0}Mi",
           "shop/web-0/app"},
          {"NAME CPU(cores) CPU% MEMORY(bytes) MEMORY%\nn1 9m 1% {0}Mi 7%\nn2 <unknown> <unknown> <unknown> <unknown>",
           "n1"},
      })
    EXPECT_EQ(sizes_in(loop_of(look)), name + std::string(": 0=1048576 60=2097152")) << look;
}

constexpr const char* vmstats_header = "r b swpd free buff cache si so bi bo in cs us sy id wa st\n";

TEST(Logs, AMachineIsJudgedByItsMemoryInUse) {
  const auto vmstat = [](const char* first, const char* second) {
    return sizes_in(
        fmt::format("{}10:00:00\n1 0 {} 0 0 0 0 1 1 1 1 98 0 0\n10:01:00\n1 0 {} 0 0 0 0 1 1 1 1 98 0 0\n",
                    vmstats_header, first, second));
  };
  EXPECT_EQ(vmstat("0 9000000 40 800", "0 8999996 40 800"), "memory in use: 0=0 60=4096");
  EXPECT_EQ(vmstat("0 9000000 40 800", "0 8000000 80 1000760"), "memory in use: 0=0 60=0");
  EXPECT_EQ(vmstat("0 9000000 40 800", "8 9000000 40 800"), "memory in use: 0=0 60=8192");
  EXPECT_EQ(vmstat("0 9001 40 800", "0 9000 40 800"), "memory in use: 0=0 60=1048576");
  EXPECT_EQ(sizes_in(loop_of(
                "total used free shared buff/cache available\nMem: 1009 8 500 0 501 99{0}\nSwap: 9 {0} 0")),
            "memory in use: 0=19922944 60=19922944");
  EXPECT_EQ(sizes_in(loop_of("Mem: 23Gi {0}Mi 22Gi 0B 1Gi 22Gi\nSwap: 0B 0B 0B")),
            "memory in use: 0=1048576 60=2097152");
  EXPECT_EQ(sizes_in("10:00:00\nMem:   1009   8   500   0   501   999\nSwap: 9 1 8"),
            "memory in use: 0=11534336");
  EXPECT_EQ(sizes_in(loop_of("MemTotal: 100 kB\nMemFree: 1 kB\nMemAvailable: 9{0} kB\nCached: {0}0 kB")),
            "memory in use: 0=9216 60=8192");
  EXPECT_EQ(
      sizes_in("10:00:00 kbmemfree kbavail %memused kbcached\n10:01:00 50 90 1.0 40\n10:02:00 10 89 1.0 79\n"
               "Average: 30 89 1.0 60\n"),
      "memory in use: 0=0 60=1024");
  EXPECT_EQ(sizes_in("time,free_kb,cache_kb,load\n0,90,10,1\n60,50,49,2\n"),
            "memory in use: 0=0 60=1024; load (bare): 0=1 60=2");
}

TEST(Logs, AFigureAfterATimeIsNoDateThoughItLooksLikeOne) {
  EXPECT_EQ(
      sizes_in("10:00:00   kbmemfree kbavail %memused\n10:01:00   20261104 90 1.0\n10:02:00   2026 89 1.0\n"),
      "memory in use: 0=0 60=1024");
}

TEST(Logs, NamelessColumnsThatMayBeIdsOrTimesAreRefused) {
  EXPECT_THAT(
      refusal_of("2026-12-31 10:00:00 root 71 70 2 ./app 100\n2026-12-31 10:01:00 root 71 70 0 ./app 100\n"),
      HasSubstr("--value"));
  EXPECT_THAT(refusal_of("1798758268 21764 0\n1798758328 21764 60\n"), HasSubstr("--value"));
}

TEST(Logs, AMachinesLogThatCannotShowItsMemoryInUseIsRefused) {
  const std::string row = "1 0 0 9000 40 800 0 0 0 0 1 1 1 1 98 0 0";
  EXPECT_THAT(refusal_of(loop_of("r b swpd free inact active si so bi bo in cs us sy id wa st\n" + row)),
              HasSubstr("without -a"));
  EXPECT_THAT(refusal_of(row + " 2026-12-30 10:00:00\n"), HasSubstr("without its header"));
  std::string frozen = vmstats_header;
  for (int i = 10; i < 30; ++i)
    frozen += fmt::format("10:00:{0} 1 0 0 9000 40 800 0 0 {0} 0 1 1 1 1 98 0 0\n", i);
  EXPECT_THAT(refusal_of(frozen), HasSubstr("repeats its first sizes"));
  EXPECT_THAT(refusal_of(loop_of("Mem: 23 1 20 0 2 22")), HasSubstr("without -g"));
}

TEST(Logs, AnotherLanguageIsRefusedWithItsCure) {
  for (const char* date : {"Mi 30. Dez 10:{:02}:00 UTC 2026", "mar 24 nov 2026 10:{:02}:00 CET",
                           "lun 23 nov 2026 01:{:02}:00 p. m. CST", "mer. 30 déc. 2026 10:{:02}:00 UTC",
                           "2026年 12月 30日 水曜日 10:{:02}:00 JST", "ke 30.12.2026 10.{:02}.00 +0200"}) {
    for (const char* look : {"PID RSS COMMAND\n7 20000{0} web", "COMMAND RSS\nweb 20000{0}", "20000{0}",
                             "7 20000{0} web", "VmRSS: 20000{0} kB", "web {0}MiB / 2GiB"})
      EXPECT_THAT(refusal_of(loop_of(look, 20, date)), HasSubstr("LC_ALL=C")) << date << look;
  }
  EXPECT_THAT(
      refusal_of(loop_of("PID RSS COMMAND\n7 {0} web", 20) + "Mi 30. Dez 11:00:00 UTC 2026\n7 9 web\n"),
      HasSubstr("the date on line 61"));
  for (const std::string& log :
       {loop_of("r b swpd frei buff Cache si so bi bo in cs"),
        std::string("Mi 30. Dez 10:00:00 UTC 2026 200000\n"),
        std::string("Mi 30. Dez 10:00:00 UTC 2026;1;5\nMi 30. Dez 10:01:00 UTC 2026;2;5\n")})
    EXPECT_THAT(refusal_of(log), HasSubstr("LC_ALL=C")) << log;
}

TEST(Logs, RowsThatAreNotReadAreNeverPassedOver) {
  EXPECT_THAT(refusal_of(loop_of("7 20000{0} web", 20)), HasSubstr("line 2: '7 200001 web'"));
  EXPECT_THAT(refusal_of(loop_of("PID RSS COMMAND\n7 1 web\nqueue {0}\nheap {0}", 20)),
              HasSubstr("40 rows of 60, the first on line 4: 'queue 1'"));
  EXPECT_THAT(refusal_of(loop_of("PID WHEN RSS COMMAND\n7 now 5 db\n8 May 12 {0} web")),
              HasSubstr("line 4 does not fit"));
  EXPECT_THAT(refusal_of(loop_of("db 3m 5Mi\nweb ? {0}Mi")), HasSubstr("line 3 does not fit"));
  EXPECT_EQ(sizes_in(loop_of("PID RSS COMMAND\n  7   {0} 389 ds")), "389: 0=1024 60=2048");
  EXPECT_THAT(refusal_of(loop_of("PID VSZ COMMAND\n7 {0} web")), HasSubstr("no column of resident memory"));
  EXPECT_THAT(refusal_of("PID TIME RSS COMMAND\n7 00:00:01 5 web\n7 00:00:02 6 web\n"),
              HasSubstr("print `date`"));
  EXPECT_THAT(
      refusal_of("18:00:00 VmRSS: 1 kB\n12:00:00 VmRSS: 2 kB\n06:00:00 VmRSS: 3 kB\n00:00:00 VmRSS: 4 kB\n"),
      HasSubstr("goes back"));
  EXPECT_THAT(read_csv(loop_of("PID RSS COMMAND\n7 1 web") + "error 5\n").notes,
              testing::Contains(HasSubstr("line 7: 'error 5'")));
}

TEST(Logs, EachToolOfALoopIsJudged) {
  EXPECT_EQ(sizes_in(loop_of("PID RSS COMMAND\n7 1 db\nweb {0}KiB / 2GiB\n9: job\ntotal kB 900 3 1")),
            "job: 0=3072 60=3072; web: 0=1024 60=2048; db: 0=1024 60=1024");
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
        {"Time: 10:00:00", "Time: 10:01:00"},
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
        loop("CONTAINER ID   NAME   CPU %   MEM USAGE / LIMIT   MEM %\nab12   web   1%   {}KiB / 2GiB   1%"),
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
  EXPECT_EQ(sizes_in(head + " UTC\n1 0 0 4 8 12 0 0 0 0 1 1 2024-01-02 10:00:00\n", {.values = {"free"}}),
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
