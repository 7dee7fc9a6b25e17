// Names and numbers as text.

#include <cmath>
#include <random>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "tests/support/read_markdown.h"
#include "tools/readers/decimal.h"
#include "writers/text/escape.h"
#include "writers/text/fit.h"
#include "writers/text/numbers.h"
#include "writers/text/op_text.h"

namespace ringtrace::internal {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

TEST(Escape, OrdinaryNamesNeedNone) {
  for (const char* name : {"$6 Conv2D (+2)", "mobilenet_v2", "a/b.0:1 -> c"}) {
    EXPECT_EQ(MarkdownText(name), name);
  }
}

TEST(Escape, AnyMixOfSyntaxRendersAsItself) {
  const std::vector<std::string> pieces = absl::StrSplit(
      "\\,`,*,_,[,],(,),<,>,|,~,&,#,$,!,:,/,.,@,;, ,-,a,b.co,www.,http://,"
      "mailto:,amp;,é",
      ',');
  std::minstd_rand random(2);
  for (int i = 0; i < 3000; ++i) {
    std::string name;
    while (name.empty() || random() % 6 != 0) {
      name += pieces[random() % pieces.size()];
    }
    const std::string text = MarkdownText(name);
    const test::Markdown parsed = test::ParseMarkdown(absl::StrCat(
        "# ", text, "\n\n| a | b |\n| - | - |\n| ", text, " | end |\n"));
    ASSERT_THAT(parsed.markup, IsEmpty()) << text;
    ASSERT_THAT(parsed.Table(name).rows.at(0), ElementsAre(name, "end"))
        << text;
  }
}

TEST(Numbers, ASeriesOfTimesReadsAsEachDoesAlone) {
  MicrosSeries series;
  const auto text = [&series](int64_t ns) {
    char scratch[kMaxNumberSize];
    return std::string(scratch, series.Put(scratch, ns));
  };
  EXPECT_EQ(text(999'999), "999.999");
  EXPECT_EQ(text(1'000'000), "1000.000");
  EXPECT_EQ(text(1'002'030), "1002.030");
  EXPECT_EQ(text(INT64_MAX), "9223372036854775.807");
  EXPECT_EQ(text(12'000'001), "12000.001");
  EXPECT_EQ(text(-5), "0.000");
}

TEST(Numbers, ADurationIsExactAndAddsUpToItsEndInDoubles) {
  const auto read = [](const std::string& text) {
    double value = -1;
    EXPECT_TRUE(absl::SimpleAtod(text, &value)) << text;
    return value;
  };
  std::mt19937_64 random(3);
  for (int i = 0; i < 20000; ++i) {
    // Up to 2^55 ns, or 417 days, and 2^42 ns, over an hour.
    const auto begin = static_cast<int64_t>(random() >> (9 + random() % 50));
    const auto length = static_cast<int64_t>(random() >> (22 + random() % 42));
    char scratch[kMaxNumberSize];
    const std::string text(scratch,
                           PutDuration(scratch, begin, begin + length));
    ASSERT_EQ(ParseDecimal(text, 3).value().value, length) << text;
    ASSERT_EQ(std::llround(read(text) * 1000), length) << text;
    if (begin + length >= int64_t{1} << 50 || length > begin) continue;
    ASSERT_EQ(read(ExactMicros(begin)) + read(text),
              read(ExactMicros(begin + length)))
        << begin << " + " << text;
  }
  EXPECT_EQ(ExactMicros(34560000000000001), "34560000000000.001");
}

TEST(ShortenApart, KeepsWhatDiffersWhereverItIs) {
  const std::string same(40, 'x');
  EXPECT_THAT(
      ShortenApart({"model/" + same + "/left/" + same + "/Add",
                    "model/" + same + "/right/" + same + "/Add", "short"},
                   16),
      testing::ElementsAre(testing::HasSubstr("left"),
                           testing::HasSubstr("right"), "short"));
}

TEST(ShortenApart, FitsAnyTextAndKeepsItValid) {
  const char* const pieces[] = {"a", "7", "/", " ", "_", "é", "漢", "…", ";"};
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    std::vector<std::string> texts(3);
    for (std::string& text : texts) {
      for (auto left = random() % 90; left > 0; --left)
        text += pieces[random() %
                       (1 + static_cast<size_t>(round) % std::size(pieces))];
    }
    const size_t limit = 8 + random() % 30;
    for (const std::string& text : ShortenApart(texts, limit)) {
      EXPECT_LE(DisplayWidth(text), limit) << text;
      EXPECT_EQ(ValidUtf8(text), text);
    }
  }
}

TEST(ShortLayer, KeepsThePartThatTellsLayersApart) {
  OpDef op;
  op.layer =
      "model/batch_normalization_12/FusedBatchNormV3;model/conv2d/Conv2D";
  EXPECT_EQ(ShortLayer(op, 70), op.layer);
  EXPECT_EQ(ShortLayer(op, 50),
            "model/batch_normalization_12/FusedBatchNormV3;…");
  EXPECT_EQ(ShortLayer(op, 44), "…batch_normalization_12/FusedBatchNormV3");
  EXPECT_EQ(ShortLayer(op, 26), "…batch_normalization_12/…");
}

}  // namespace
}  // namespace ringtrace::internal
