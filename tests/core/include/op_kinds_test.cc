// FLOPs from shapes, against counts that are worked out by hand; and what is
// known for certain of XNNPACK's ops.

#include "ringtrace/internal/op_kinds.h"

#include "gmock/gmock.h"
#include "ringtrace/internal/tflite_shapes.h"
#include "ringtrace/internal/xnnpack_match.h"

namespace ringtrace::internal {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

uint64_t Lite(const char* type, const Shapes& in, const Shape& out) {
  return FlopsOf(Runtime::kTfLite, type, in, {out});
}
uint64_t Onnx(const char* type, const Shapes& in, const Shape& out) {
  return FlopsOf(Runtime::kOnnx, type, in, {out});
}
uint64_t Ggml(const char* type, const Shapes& in, const Shape& out) {
  return FlopsOf(Runtime::kGgml, type, in, {out});
}

TEST(Flops, OneConvolutionCostsTheSameInEachLayout) {
  constexpr uint64_t kPlain = 2 * (5 * 7 * 16) * (3 * 3 * 4);
  EXPECT_EQ(Lite("CONV_2D", {{1, 10, 14, 4}, {16, 3, 3, 4}}, {1, 5, 7, 16}),
            kPlain);
  EXPECT_EQ(Onnx("Conv", {{1, 4, 10, 14}, {16, 4, 3, 3}}, {1, 16, 5, 7}),
            kPlain);
  EXPECT_EQ(Ggml("CONV_2D", {{16, 4, 3, 3}, {1, 4, 10, 14}}, {1, 16, 5, 7}),
            kPlain);
  // Its transpose goes from the 16 channels back to the 4.
  EXPECT_EQ(Lite("TRANSPOSE_CONV", {{4}, {4, 3, 3, 16}, {1, 5, 7, 16}},
                 {1, 10, 14, 4}),
            kPlain);
  EXPECT_EQ(
      Onnx("ConvTranspose", {{1, 16, 5, 7}, {16, 4, 3, 3}}, {1, 4, 10, 14}),
      kPlain);

  constexpr uint64_t kDepthwise = 2 * (5 * 7 * 16) * (3 * 3);
  EXPECT_EQ(
      Lite("DEPTHWISE_CONV_2D", {{1, 5, 7, 8}, {1, 3, 3, 16}}, {1, 5, 7, 16}),
      kDepthwise);
  EXPECT_EQ(Onnx("Conv", {{1, 16, 5, 7}, {16, 1, 3, 3}}, {1, 16, 5, 7}),
            kDepthwise);
  EXPECT_EQ(Ggml("CONV_2D_DW", {{16, 1, 3, 3}, {1, 16, 5, 7}}, {1, 16, 5, 7}),
            kDepthwise);
}

TEST(Flops, ProductsMayBeTransposedOrLackTheirWeights) {
  constexpr uint64_t kProduct = 2 * 3 * 5 * 7;
  EXPECT_EQ(Lite("FULLY_CONNECTED", {{15}, {7, 5}}, {3, 7}), kProduct);
  EXPECT_EQ(Lite("BATCH_MATMUL", {{2, 5, 3}, {2, 5, 7}}, {2, 3, 7}),
            2 * kProduct);
  EXPECT_EQ(Onnx("MatMul", {{2, 3, 5}}, {2, 3, 7}), 2 * kProduct);
  EXPECT_EQ(Onnx("Gemm", {{5, 3}, {7}}, {3, 7}), kProduct);
  EXPECT_EQ(Ggml("MUL_MAT", {{1, 1, 7, 5}, {1, 2, 3, 5}}, {1, 2, 3, 7}),
            2 * kProduct);
  // Of eight experts, two work on each of three tokens.
  EXPECT_EQ(Ggml("MUL_MAT_ID", {{1, 8, 7, 5}, {1, 3, 1, 5}}, {1, 3, 2, 7}),
            2 * kProduct);
}

TEST(Flops, AttentionIsTwoProducts) {
  // 4 heads, 3 queries, 10 keys of 8, and values of 6.
  constexpr uint64_t kAttention = 2 * 4 * 3 * 10 * (8 + 6);
  EXPECT_EQ(Ggml("FLASH_ATTN_EXT", {{1, 4, 3, 8}, {1, 2, 10, 8}, {1, 2, 10, 6}},
                 {1, 3, 4, 6}),
            kAttention);
  const Shapes in = {{1, 3, 32}, {1, 10, 32}, {1, 10, 24}};
  EXPECT_EQ(Onnx("MultiHeadAttention", in, {1, 3, 24}), kAttention);
  EXPECT_EQ(FlopsOf(Runtime::kOnnx, "MultiHeadAttention", in,
                    {{1, 3, 24}, {1, 4, 50, 8}}),
            0U);
}

TEST(Flops, AreUnknownRatherThanGuessed) {
  EXPECT_EQ(Onnx("Relu", {{8}}, {8}), 0U);
  EXPECT_EQ(Onnx("Conv", {{1, 4, 10, 14}, {16}}, {1, 16, 5, 7}),
            0U);  // A bias.
  EXPECT_EQ(Onnx("MatMul", {{-1, 5}}, {-1, 7}), 0U);
  EXPECT_EQ(Onnx("MatMul", {{}}, {3}), 0U);
  EXPECT_EQ(Onnx("MatMul", {{1LL << 32, 1LL << 31}}, {1LL << 32, 1}), 0U);
  EXPECT_EQ(Lite("CONV_2D", {{1, 10, 14, 4}}, {1, 5, 7, 16}), 0U);
  EXPECT_EQ(FlopsOf(Runtime::kOnnx, "MatMul", {{3, 5}}, {}), 0U);
}

TEST(DataTypes, HaveOneNameInAllRuntimes) {
  for (const auto& [name, brief] : {std::pair("FLOAT32", "f32"),
                                    {"float", "f32"},
                                    {"double", "f64"},
                                    {"BFLOAT16", "bf16"},
                                    {"INT8", "i8"},
                                    {"uint8", "u8"},
                                    {"BOOL", "bool"}}) {
    EXPECT_EQ(ShortDataType(name), brief);
  }
}

std::vector<size_t> Match(const std::vector<int32_t>& codes,
                          const std::vector<std::string_view>& kernels) {
  std::vector<const XnnpackKind*> kinds(codes.size());
  std::transform(codes.begin(), codes.end(), kinds.begin(), XnnpackKindOf);
  return MatchXnnpack(kinds, kernels);
}

constexpr int32_t kAdd = 0;
constexpr int32_t kConv = 3;
constexpr int32_t kDepthwiseConv = 4;
constexpr int32_t kRelu = 19;

TEST(XnnpackMatch, LeavesOutAStretchInWhichANodeWasFused) {
  EXPECT_THAT(Match({kConv, kRelu, kAdd, kConv, kAdd, kRelu},
                    {"Convolution (NHWC, F32)", "Binary Elementwise (ND)",
                     "Fully Connected (NC, F32)", "Binary Elementwise (ND)",
                     "Unary Elementwise (NC)"}),
              ElementsAre(0U, kNoMatch, 3U, 4U, 5U));
}

TEST(XnnpackMatch, MatchesNothingUnlessAllAnchorsPairUp) {
  EXPECT_THAT(
      Match({kConv, kConv, kAdd}, {"Convolution", "Binary Elementwise"}),
      Each(kNoMatch));
  EXPECT_THAT(
      Match({kConv, kDepthwiseConv}, {"Convolution", "Fully Connected"}),
      Each(kNoMatch));
}

TEST(XnnpackMatch, DoesNotTakeAConversionForAnActivationThatWasFused) {
  EXPECT_THAT(Match({kConv, kRelu},
                    {"Convolution (NHWC, F16)", "Unary Elementwise (NC)"}),
              ElementsAre(0U, kNoMatch));
}

TEST(TfLiteShapes, TellAResultThatIsLeftFromAnotherSize) {
  // Padding, strides across and down, activation, dilations across and down.
  const int32_t same[] = {1, 2, 1, 0, 1, 1};
  const int32_t valid[] = {2, 1, 1, 0, 2, 1};
  const int32_t pads[] = {0, 0, 1, 2};
  const auto conv = [](const Shape& in, const int32_t* options,
                       const Shape& out) {
    return TfLiteOpGives("CONV_2D", false, {in, {8, 3, 3, 1}}, options, out);
  };
  EXPECT_TRUE(conv({1, 9, 9, 1}, same, {1, 9, 5, 8}));
  EXPECT_FALSE(conv({1, 9, 18, 1}, same, {1, 9, 5, 8}));
  EXPECT_FALSE(conv({2, 9, 9, 1}, same, {1, 9, 5, 8}));
  EXPECT_TRUE(conv({1, 9, 9, 1}, valid, {1, 7, 5, 8}));
  EXPECT_TRUE(TfLiteOpGives("PAD", false, {{1, 4}, {2, 2}}, pads, {1, 7}));
  EXPECT_FALSE(TfLiteOpGives("PAD", false, {{1, 5}, {2, 2}}, pads, {1, 7}));
  EXPECT_TRUE(TfLiteOpGives("MUL", true, {{2, 4, 1}, {3}}, nullptr, {2, 4, 3}));
  EXPECT_FALSE(
      TfLiteOpGives("MUL", true, {{1, 4, 1}, {3}}, nullptr, {2, 4, 3}));
  EXPECT_TRUE(TfLiteOpGives("FULLY_CONNECTED", false, {{2, 5}, {7, 5}}, nullptr,
                            {2, 7}));
  EXPECT_FALSE(TfLiteOpGives("FULLY_CONNECTED", false, {{3, 5}, {7, 5}},
                             nullptr, {2, 7}));
  EXPECT_FALSE(TfLiteOpGives("MEAN", false, {{2, 5}, {1}}, pads, {2}));
}

}  // namespace
}  // namespace ringtrace::internal
