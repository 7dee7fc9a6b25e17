// ringtrace convert.

#include <unistd.h>

#include "tests/tools/cli/fixture.h"

namespace ringtrace::internal {
namespace {

using test::Finished;
using test::Json;
using test::ReadFile;
using test::WriteFile;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST_F(Cli, ConvertMergesWithAnOffsetForEachFile) {
  WriteGeneric("a.json", 1, 100);
  WriteFile(dir_.Path("p.part2.chrome.json"), "stale");
  const Finished convert =
      Call({"convert", kIn, "a.json", "-o", "p", "--offset", "0,2.5ms"});
  ASSERT_EQ(convert.status, 0) << convert;
  EXPECT_THAT(dir_.List(), ElementsAre("a.json", kIn, "p.chrome.json",
                                       "p.snpe.json", "p.table.md"));
  const Json trace = test::ReadJson(dir_.Path("p.chrome.json"));
  EXPECT_EQ(trace["traceEvents"].Where("cat", "op").size(), 30U);
  EXPECT_EQ(trace["traceEvents"].Where("name", "decode").at(0)["ts"].number,
            2500);
}

TEST_F(Cli, ConvertNeverOverwritesAnInput) {
  const std::string before = ReadFile(dir_.Path(kIn));
  ASSERT_EQ(symlink(kIn, dir_.Path("link.table.md").c_str()), 0);
  ExpectError({"convert", kIn, "-o", "./in"}, "is an input");
  ExpectError({"convert", kIn, "-o", "link"}, "is an input");
  EXPECT_EQ(Call({"convert", kIn, "-o", "in", "--formats", "snpe"}).status, 0);
  EXPECT_EQ(ReadFile(dir_.Path(kIn)), before);
  EXPECT_THAT(dir_.List(), ElementsAre(kIn, "in.snpe.json", "link.table.md"));
}

TEST_F(Cli, AFailedReadLeavesEarlierOutputs) {
  WriteFile(dir_.Path("bad"), "no trace at all");
  WriteFile(dir_.Path("p.table.md"), "earlier");
  ExpectError({"convert", kIn, "bad", "-o", "p"}, "bad: ");
  EXPECT_EQ(ReadFile(dir_.Path("p.table.md")), "earlier");
  EXPECT_THAT(dir_.List(), ElementsAre("bad", kIn, "p.table.md"));
}

TEST_F(Cli, ConvertWritesThroughALink) {
  ASSERT_EQ(symlink("/dev/stdout", dir_.Path("p.table.md").c_str()), 0);
  EXPECT_THAT(Call({"convert", kIn, "-o", "p"}).out, HasSubstr("# Profile"));
}

TEST_F(Cli, ReportsMadeFromATimelineSayWhatItLacks) {
  const Finished convert =
      Call({"convert", kIn, "-o", "p", "--formats", "markdown,html,nntrainer"});
  for (const std::string& text :
       {convert.err, ReadFile(dir_.Path("p.table.md")),
        ReadFile(dir_.Path("p.html")), ReadFile(dir_.Path("p.profile.txt"))}) {
    EXPECT_THAT(text,
                HasSubstr("no page faults per op, allocations or packets"));
  }
}

TEST_F(Cli, AGraphProfileThatEndsInZerosGivesItsWholeTraces) {
  // Node "n" processes from 1 to 5 us on thread 0, so the last byte is 0 too.
  const std::string whole(
      "\x0a\x0d\x1a\x01n\x2a\x08\x18\x02\x20\x01\x28\x05\x40\x00", 15);
  const std::string zeros(4096, '\0');
  for (const std::string& tail :
       {zeros, whole.substr(0, 9) + zeros, whole.substr(0, 1) + zeros}) {
    WriteFile(dir_.Path("t"), whole + tail);
    const Json report = Report({"t"});
    EXPECT_EQ(report["calculators"].items.at(0)["time_total"].integer, 4);
    EXPECT_EQ(report["faults"]["damaged_input"].integer, 1);
  }
  ASSERT_EQ(Call({"convert", "t", "t", "-o", "p"}).status, 0);
  EXPECT_THAT(ReadFile(dir_.Path("p.table.md")),
              ::testing::Not(HasSubstr("Process 0")));
}

TEST_F(Cli, ABoundThatATimelineLacksIsNotZero) {
  WriteFile(dir_.Path("t"), R"({"traceEvents":[
      {"name":"process_sort_index","ph":"M","pid":0,"args":{"sort_index":0}},
      {"name":"main","cat":"run","ph":"X","pid":4194305,"tid":1,"ts":1,"dur":2,
       "args":{"session":0,"subgraph":0,"run":0}},
      {"name":"maxrss","ph":"C","pid":0,"ts":5,"args":{"value":900}},
      {"name":"minflt","ph":"C","pid":0,"ts":5,"args":{"value":30}}],
      "otherData":{"complete":true,"clock":"os","span_cost_ns":26}})");
  ASSERT_EQ(Call({"convert", "t", "-o", "p"}).status, 0);
  EXPECT_THAT(ReadFile(dir_.Path("p.table.md")),
              HasSubstr("| 2.000 | - | 900 | - | 30 | \n"));
}

}  // namespace
}  // namespace ringtrace::internal
