#include <gmock/gmock.h>

#include "base/error.hpp"
#include "series/csv.hpp"
#include "series/prometheus.hpp"
#include "series/spare.hpp"
#include "support/sandbox.hpp"

namespace heapsoak::series {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;

// As "name: 0=1 60=2; other: ...", with times from each series' first.
std::string show(const Reading& reading) {
  std::string text;
  for (const Series& series : reading.series) {
    text += (text.empty() ? "" : "; ") + series.name + ":";
    for (const Point& point : series.points) {
      text += fmt::format(" {:.6g}={:.12g}", point.time - series.points[0].time, point.value);
    }
  }
  return text;
}

std::string read(const std::string& text, const CsvOptions& options = {}) {
  return show(read_csv(text, options));
}

std::string refusal(const std::string& text, const CsvOptions& options = {}) {
  return test::error_of([&] { read_csv(text, options); });
}

TEST(Csv, ReadsFilesAsTheyAreSaved) {
  for (const char* text : {
           "time,rss\n0,1.5\n60,2\n",
           "\xEF\xBB\xBFtime,rss\r\n0,1.5\r\n60,2",
           "time,rss\r0,1.5\r60,2\r",
           "sep=;\ntime;rss\n0;1,5\n60;2\n",
           "time;rss\n0;1,5\n60;2\n",
           "time\trss\n0\t1.5\n60\t2\n",
           "time   rss\n   0   1.5\n  60     2\n",
           "\"time\",\"rss\"\n\"0\",\"1,5\"\n\"60\",\"2\"\n",
           "Memory, by minute\n2024-01-31\n\ntime,rss\n\n0,1.5\n,\n60,2\n\n",
           "# made by a script\n# time,rss\n0,1.5\n# restarted\n60,2\n",
           "time , rss ,\n0 , 1.5 ,\n60 , 2 ,\n",
           "time,rss\n60,2\n0,1.5\n",
           "time,rss\nNaN,7\n0,1.5\n60,2\n",
           "time,rss\ns,-\n0,1.5\n60,2\n",
           "time,rss\n0,1.5\ntime,rss\n60,2\n",
           "time,rss\n0,1.5\n30,NaN\n40,\n60,2\nTotal,3.5\n",
           "time,rss\n0,1.5\n60,2\n12",
           "rss,time\n1.5,0\n2,60\n",
           ",time,rss\n0,0,1.5\n1,60,2\n",
           "time,rss,note\n0,1.5,\"a \"\"b\"\",\nc\"\n60,2,\n",
           "date,time,rss\n2024-01-31,23:59:30,1.5\n2024-02-01,00:00:30,2\n",
       }) {
    EXPECT_EQ(read(text), "rss: 0=1.5 60=2") << text;
  }
  EXPECT_EQ(read("0,1.5\n60,2\n"), "column 2: 0=1.5 60=2");
  EXPECT_EQ(read("time,rss\nmin,MiB\n0,1.5\n1,2\n"), "rss (MiB): 0=1572864 60=2097152");
  EXPECT_EQ(read("time,101,102\n0,1,2\n60,3,4\n"), "101: 0=1 60=3; 102: 0=2 60=4");
}

TEST(Csv, ReadsOtherEncodingsByTheirMarkOrTheirName) {
  std::string wide;
  for (const char letter : std::string("Time\trss\r\n0\t1\r\n60\t2\r\n")) (wide += letter) += '\0';
  EXPECT_EQ(read("\xFF\xFE" + wide), "rss: 0=1 60=2");
  EXPECT_EQ(read(wide, {.encoding = "utf-16le"}), "rss: 0=1 60=2");
  EXPECT_EQ(read("time,gr\xF6\xDF\n0,1\n60,2\n", {.encoding = "windows-1252"}), "größ: 0=1 60=2");
  EXPECT_EQ(read("# caf\xE9\ntime,a\uFFFD\n0,1\n60,2\n"), "a\uFFFD: 0=1 60=2");
  for (const std::string& text : {wide, std::string("time,gr\xF6\xDF\n0,1\n60,2\n"),
                                  std::string("time,a,b\n0,1,5 \xB5s\n60,2,6 \xB5s\n"),
                                  std::string("time,host,v\n0,\xE9,1\n0,\xE8,2\n60,a,3\n")})
    EXPECT_THAT(test::error_of([&] { read(text); }), HasSubstr("--encoding")) << text;
  EXPECT_THAT(test::error_of([] { read("0,1\n", {.encoding = "klingon"}); }),
              HasSubstr("'klingon' is unknown"));
}

TEST(Csv, LosesOnlyItsLastLineToACharacterThatIsCutOff) {
  for (const std::string ending : {"", "\n"}) {
    const Reading reading = read_csv("time,p99 µ\n0,5 µs\n60,6 µs\n120,7 \xC2" + ending);
    EXPECT_EQ(show(reading), "p99 µ: 0=5e-06 60=6e-06");
    EXPECT_THAT(reading.notes, Contains(HasSubstr("left out line 4")));
  }
}

TEST(Csv, ReadsGrafanasExport) {
  const Reading reading = read_csv(
      "\xEF\xBB\xBFsep=,\r\n\"Time\",\"{pod=\"\"a\"\"}\",\"b\"\r\n2024-01-31 10:00:00,512 MiB,\r\n"
      "2024-01-31 10:01:00,1.50 GiB,12 ms\r\n");
  EXPECT_EQ(show(reading), "{pod=\"a\"}: 0=536870912 60=1610612736; b: 0=0.012");
  EXPECT_EQ(reading.series[0].unit, ValueUnit::bytes);
  EXPECT_EQ(reading.series[1].unit, ValueUnit::seconds);
}

TEST(Csv, ReadsTimesInEveryUsualForm) {
  for (const auto& [first, second] : std::vector<std::pair<const char*, const char*>>{
           {"1706745570", "1706745630"},
           {"1706745570000", "1706745630000"},
           {"1706745570000000000", "1706745630000000000"},
           {"2024-01-31T23:59:30Z", "2024-02-01T00:00:30Z"},
           {"2024-03-31T01:59:30.250+01:00", "2024-03-31T03:00:30.250+02:00"},
           {"31/01/2024 23:59:30", "01/02/2024 00:00:30"},
           {"1/31/24 11:59:30 PM", "2/1/24 12:00:30 AM"},
           {"01.02.2024 23:59", "02.02.2024 00:00"},
           {"03/04/2024 10:00", "03/04/2024 10:01"},
           {"Wed Jan 31 23:59:30 UTC 2024", "Thu Feb  1 00:00:30 UTC 2024"},
           {"28-Feb-2023 23:59", "01-Mar-2023 00:00"},
           {"20240131235930", "20240201000030"},
           {"23:59:30", "00:00:30"},
           {"25:59:30", "26:00:30"},
           {"January 31st 2024 23:59:30.5", "February 1st 2024 00:00:30.5"},
           {"30 Sept 24 11:59 pm", "1 Oct 24 12:00 am"},
           {"2024/01/31 23:59:30 GMT+1", "2024/01/31 23:00:30 +0000"},
           {"20240131T235930Z", "20240201T000030Z"},
           {"59m", "1h"},
           {"30 s", "1.5 min"},
       }) {
    EXPECT_EQ(read(fmt::format("time,v\n{},1\n{},2\n", first, second)), "v: 0=1 60=2") << first;
  }
  EXPECT_EQ(read("elapsed_ms,v\n0,1\n60000,2\n"), "v: 0=1 60=2");
  EXPECT_EQ(read("time,v\n0,1\n1,2\n", {.time_unit = 60}), "v: 0=1 60=2");
  EXPECT_EQ(read_csv("time,v\n2024-02-29T12:00:00-05:00,1\n").series[0].points[0].time, 1709226000);
}

TEST(Csv, RefusesAnHourThatNoHalfDayHas) {
  for (const char* time : {"13:04 PM", "2202493:04 PM"})
    EXPECT_THAT(refusal(fmt::format("time,v\n1:00 PM,1\n2:00 PM,2\n{},3\n", time)), HasSubstr(time));
}

TEST(Csv, ReadsGroupedDigits) {
  EXPECT_EQ(read("t;v\n0;1.234\n1;1.234.567,5\n"), "v: 0=1234 1=1234567.5");
  EXPECT_EQ(read("t,v\n0,\"1,234\"\n1,\"1,234,567.5\"\n"), "v: 0=1234 1=1234567.5");
  EXPECT_EQ(read("t;v\n0;1 234\n1;1'234'567\n2;\u22121,5e3\n"), "v: 0=1234 1=1234567 2=-1500");
}

TEST(Csv, AnAmbiguityNamesTheFlagThatSettlesIt) {
  const std::string dates = "day,v\n01/02/2024,1\n02/02/2024,2\n";
  EXPECT_THAT(refusal(dates), AllOf(HasSubstr("line 2"), HasSubstr("01/02/2024"), HasSubstr("--date-order")));
  EXPECT_EQ(read(dates, {.date_order = DateOrder::day_first}), "v: 0=1 86400=2");
  EXPECT_EQ(read(dates, {.date_order = DateOrder::month_first}), "v: 0=1 2.6784e+06=2");

  const std::string numbers = "t;v\n0;1,234\n1;2,345\n";
  EXPECT_THAT(refusal(numbers), HasSubstr("--decimal"));
  EXPECT_EQ(read(numbers, {.decimal_mark = ','}), "v: 0=1.234 1=2.345");
  EXPECT_EQ(read(numbers, {.decimal_mark = '.'}), "v: 0=1234 1=2345");

  const std::string columns = "a,b\n5,0\n3,1\n9,2\n";
  EXPECT_THAT(refusal(columns), HasSubstr("--time"));
  EXPECT_EQ(read(columns, {.time = "b"}), "a: 0=5 1=3 2=9");

  const std::string values = "t,host,a,b\n0,x,1,2\n0,y,3,4\n";
  EXPECT_THAT(refusal(values), HasSubstr("--value"));
  EXPECT_EQ(read(values, {.values = {"B", "3"}}), "x/a: 0=1; x/b: 0=2; y/a: 0=3; y/b: 0=4");

  const std::string groups = "t,shard,v\n0,1,5\n0,2,9\n1,1,5\n1,2,9\n2,1,5\n2,2,9\n";
  EXPECT_THAT(refusal(groups), HasSubstr("--group"));
  EXPECT_EQ(read(groups, {.groups = {{"shard"}}}), "1: 0=5 1=5 2=5; 2: 0=9 1=9 2=9");

  EXPECT_THAT(refusal("time,v\n45322.5,1\n45322.6,2\n"), HasSubstr("--time-unit"));
}

TEST(Csv, FindsTheSeriesOfALongTable) {
  const Reading reading = read_csv(
      "time,site,kind,name,cpu,rss_kb\n0,s,total,,,\n0,s,relay,a,9,1\n0,s,relay,b,9,2\n60,s,relay,a,9,3\n60,"
      "s,relay,b,9,4\n");
  EXPECT_EQ(show(reading), "a: 0=1024 60=3072; b: 0=2048 60=4096");
  EXPECT_THAT(reading.notes, Contains(HasSubstr("'rss_kb' for each 'name'")));
  EXPECT_THAT(reading.notes, Contains(HasSubstr("1 row with no value")));
  EXPECT_EQ(read("t,pid,v\n0,7,1\n0,8,2\n1,7,3\n1,8,4\n"), "7: 0=1 1=3; 8: 0=2 1=4");
  EXPECT_EQ(read("t,pid,phase,v\n0,7,cold,1\n1,7,warm,2\n2,8,warm,3\n"), "v: 0=1 1=2 2=3");
}

TEST(Csv, BadInputNamesTheCause) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, const char*>>{
           {"", "empty"},
           {"time,rss\n", "no row holds a time and a number"},
           {"#a;1,0 GB\n13.02.2Me42; a;1,0 GB\nU", "no row of data that is whole"},
           {"1\n2\n", "one column"},
           {"time,name\n0,a\n1,b\n", "no column beside the time"},
           {"time,v\n0,1\n1,2\n2,12x\n", "line 4, column 'v': '12x' is not a number"},
           {"time,v\n0,1\n1,2\n2x,3\n", "line 4, column 'time': '2x' is not a time"},
           {"time,v\n2024-02-28,1\n2024-02-30,2\n", "not a day of the calendar"},
           {"time,v\nabout 0,1\n1,2\n2,3\n", "line 2, column 'time'"},
           {"time,v\n0,1\n1,2,5\n2,3\n", "line 3 has 3 cells"},
           {"time,v\n0,1\n1,\"2\n", "line 3: a quote is never closed"},
           {"time,v\n0,1 MiB\n1,2\n", "same kind of unit"},
           {"time;v\n0;1.5\n1;2,5\n", "decimal mark"},
           {"PK\x03\x04", "save the table as CSV"},
           {std::string("abc\0def", 7), "not a text file"},
           {"{\"status\": 1}", "JSON"},
       }) {
    EXPECT_THAT(refusal(text), HasSubstr(cause)) << text;
  }
  EXPECT_THAT(refusal("time,rss\n0,1\n", {.values = {"rs"}}),
              HasSubstr("--value: there is no column 'rs'; did you mean 'rss'?"));
}

// In `row`, {0} counts from 1.
std::string rows_of(std::string_view row, int count) {
  std::string text;
  for (int i = 1; i <= count; ++i) text += fmt::format(fmt::runtime(row), i, i * 7 % 11) + '\n';
  return text;
}

TEST(Csv, AFileOfWhichMostRowsAreLeftOutIsRefused) {
  EXPECT_THAT(refusal("time,rss\n" + rows_of("{0},5\n,90{0}\n,91{0}", 12)),
              HasSubstr("24 rows of 36, the first on line 3: ',901'"));
  const std::string sparse = "time,rss\n" + rows_of("{0}0,5\n{0}1,\n{0}2,NaN", 12);
  EXPECT_THAT(refusal(sparse), AllOf(HasSubstr("line 3"), HasSubstr("--value")));
  EXPECT_EQ(read_csv(sparse, {.values = {"rss"}}).series.at(0).points.size(), 12);
}

TEST(Csv, TheTimeIsTheColumnThatGoesOn) {
  EXPECT_EQ(read("ms,timestamp,rss\n9,1700000000,1\n4,1700000060,2\n", {.values = {"rss"}}), "rss: 0=1 60=2");
  EXPECT_EQ(read("time,epoch,rss\n00:00:01,1700000000,1\n00:00:02,1700000060,2\n"), "rss: 0=1 60=2");
  EXPECT_EQ(
      read("start,seen,rss\n2024-01-01 09:00,2024-01-02 10:00,1\n2024-01-01 09:00,2024-01-02 10:01,2\n"),
      "rss: 0=1 60=2");
  EXPECT_EQ(read("time,rss\n12:59:30,1\n01:00:30,2\n"), "rss: 0=1 60=2");
  EXPECT_THAT(refusal("step,time,rss\n" + rows_of("{0},{1},{0}00", 30)), HasSubstr("--time"));
  EXPECT_THAT(refusal("200000,1700000000\n200100,1700000060\n"), HasSubstr("--time"));
}

TEST(Csv, NoOtherColumnIsJudgedInPlaceOfTheMemory) {
  EXPECT_EQ(read("t,host,mem_limit,used\n0,a,9,1\n0,b,9,2\n"), "a: 0=1; b: 0=2");
  for (const auto& [text, cause] : std::vector<std::pair<std::string, const char*>>{
           {"t,host,rx_bytes,size\n0,a,9,1\n0,b,9,2\n", "--value"},
           {"t,cpu,memory\n0,1,512 Mo\n1,1,600 Mo\n", "'512 Mo' is not a number"},
           {"t,cpu,rss,vsz\n0,1,2,3\nt,cpu,vsz,rss\n1,1,3,2\n", "line 3 is a header with other columns"},
           {"t,cpu,web\n" + rows_of("{0},1,5{0} pages", 20), "'51 pages' is not a number"},
           {rows_of("10:00:1{0} rss=5{0} threads 5", 9), "no header to tell which"},
           {rows_of("10:00:1{0} rss=5{0}", 9), "'rss=51' is not a number"},
           {"Date Time RSS VSZ\n2024-01-01T10:00 1 9\n2024-01-01T10:01 2 9\n", "more words"},
           {"t,rss\n" + rows_of("{0},9000\n{0},1{0}", 9), "--group"},
       })
    EXPECT_THAT(refusal(text), HasSubstr(cause)) << text;
  EXPECT_EQ(read("# time (s) rss (kB)\n0 1\n60 2\n"), "rss (kB): 0=1024 60=2048");
}

TEST(Csv, ANameTellsWhichWayALeakGoes) {
  for (const char* name :
       {"free", "MemAvailable", "kbmemfree", "freeHeap (B)", "node_memory_MemFree_bytes{job=\"a\"}"})
    EXPECT_EQ(sense_of(name), Sense::spare) << name;
  for (const char* name : {"free-tier-api", "free_calls"}) EXPECT_EQ(sense_of(name), Sense::either) << name;
  for (const char* name : {"rss", "freeswitch", "rss{plan=\"free\"}"})
    EXPECT_EQ(sense_of(name), Sense::in_use) << name;
  EXPECT_EQ(read_csv("t,metric,value\n0,mem_free,1\n0,rss,2\n").series.at(0).sense, Sense::spare);
  EXPECT_EQ(read_csv("t,name,rss\n0,free,1\n0,web,2\n").series.at(0).sense, Sense::in_use);
}

RangeQuery an_hour() {
  return {.url = "http://me:secret@127.0.0.1:1/prefix/", .query = "up", .start = 0, .end = 3600, .step = 60};
}

std::string refusal_of_answer(long status, const std::string& body) {
  return test::error_of([&] {
    read_prometheus(an_hour(), [&](const net::HttpRequest&) { return net::HttpResponse{status, body}; });
  });
}

std::string matrix(const std::string& result) {
  return R"({"status":"success","warnings":["partial"],"data":{"resultType":"matrix","result":[)" + result +
         "]}}";
}

TEST(Prometheus, KeepsEachFiniteSampleOnce) {
  const Reading reading = read_prometheus(an_hour(), [](const net::HttpRequest& request) {
    EXPECT_EQ(request.url, "http://me:secret@127.0.0.1:1/prefix/api/v1/query_range");
    return net::HttpResponse{
        200,
        matrix(
            request.parameters[0].second == "up"
                ? R"({"metric":{"__name__":"a_bytes","job":"x"},"values":[[60,"1"],[120,"1"],[180,"NaN"],[240,"2e3"]]})"
                : R"({"metric":{"job":"x"},"values":[[60,"50"],[120,"50"],[180,"170"],[240,"200"]]})")};
  });
  EXPECT_EQ(show(reading), "a_bytes{job=\"x\"}: 0=1 150=2000");
  EXPECT_EQ(reading.series[0].unit, ValueUnit::bytes);
  EXPECT_THAT(reading.notes, testing::ElementsAre("Prometheus warns: partial"));
}

TEST(Prometheus, ABadAnswerNamesTheCauseAndNoPassword) {
  EXPECT_THAT(refusal_of_answer(200, matrix("")), HasSubstr("matched no series"));
  EXPECT_THAT(
      refusal_of_answer(422, R"({"status":"error","errorType":"execution","error":"too many samples"})"),
      HasSubstr("(execution): too many samples"));
  EXPECT_THAT(refusal_of_answer(401, "Unauthorized"), AllOf(HasSubstr("--header"), Not(HasSubstr("secret"))));
  EXPECT_THAT(refusal_of_answer(502, "<html>"), AllOf(HasSubstr("HTTP 502"), Not(HasSubstr("secret"))));
  EXPECT_THAT(refusal_of_answer(200, R"({"status":"success"})"), HasSubstr("other than a range"));
  EXPECT_THAT(refusal_of_answer(200, matrix(R"({"metric":{},"histograms":[]})")),
              HasSubstr("native histograms"));
  EXPECT_THAT(refusal_of_answer(200, matrix(R"({"metric":{},"values":[[1,"x"]]})")),
              HasSubstr("not a number"));
}

}  // namespace
}  // namespace heapsoak::series
