// The table, and the five ways to draw it.

#include "writers/text/table.h"

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "writers/text/table_views.h"

namespace ringtrace::internal {
namespace {

using ::testing::ElementsAre;

Table TwoOpTable() {
  Table table;
  table.AddRow()
      .Add("name", "op", Cell::Text("a|b"))
      .Add("min_us", "min", Cell::Time(12346.0));
  table.AddRow()
      .Add("name", "op", Cell::Text("=c"))
      .Add("min_us", "min", Cell::Time(0.0).If(false));
  return table;
}

TEST(TableViews, APlainColumnIsInAllFive) {
  const Table table = TwoOpTable();
  EXPECT_EQ(TableMarkdown(table),
            "| op   |   min |\n| ---- | ----: |\n"
            "| a\\|b | 12.35 |\n| =c   |     - |\n\n");
  EXPECT_THAT(TableTextLines(table),
              ElementsAre("  op     min", "  a|b  12.35", "  =c       -"));
  EXPECT_EQ(TableCsv(table), "name,min_us\na|b,12.346\n'=c,\n");
  EXPECT_EQ(TableJson(table), R"([
  {"name": "a|b", "min_us": 12.346},
  {"name": "=c", "min_us": null}])");
  EXPECT_EQ(TableForPage(table), R"({"columns":[["op","text"],["min","time"]],)"
                                 R"("rows":[["a|b",12346],["=c",null]]})");
}

TEST(TableViews, AViewKeepsTheColumnsThatItDoesNotName) {
  Table table = TwoOpTable();
  table.Add("n", "n", Cell::Count(7)).Show("wide", Cell::Count(8), kInHtml);
  table.MoveToFront({"n"});
  table.Hide({"op"});
  EXPECT_THAT(TableTextLines(table),
              ElementsAre("  n    min", "     12.35", "  7      -"));
  EXPECT_EQ(TableCsv(table), "n,name,min_us\n,a|b,12.346\n7,'=c,\n");
}

}  // namespace
}  // namespace ringtrace::internal
