#include "tools/readers/chrome/runtime_args.h"

#include <limits>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/record/limits.h"
#include "tools/readers/decimal.h"

namespace ringtrace::internal {
namespace {

std::optional<uint32_t> ParseIndex(absl::string_view text) {
  const auto whole = ParseWhole(text, std::numeric_limits<uint32_t>::max());
  if (!whole) return std::nullopt;
  return static_cast<uint32_t>(*whole);
}

// 0 for anything else.
uint64_t ParseCount(absl::string_view text) {
  uint64_t count = 0;
  return absl::SimpleAtoi(text, &count)
             ? count
             : ParseWhole(text, ~uint64_t{0}).value_or(0);
}

// Adds the dimensions in "shape(1 2 3)", or the shapes in [{"float":[1,2,3]}].
void AddShapes(absl::string_view text, char open, char close, Shapes& shapes) {
  for (size_t at = 0;
       (at = text.find(open, 1)) != text.npos && shapes.size() < kMaxShapes;) {
    text.remove_prefix(at);
    // PyTorch has a list of shapes for a list of tensors.
    if (absl::StartsWith(absl::StripLeadingAsciiWhitespace(text.substr(1)),
                         "["))
      continue;
    std::vector<int64_t>& shape = shapes.emplace_back();
    for (const absl::string_view size :
         absl::StrSplit(text.substr(1, text.find(close) - 1),
                        absl::ByAnyChar(", \"\t\r\n"), absl::SkipEmpty())) {
      if (const auto number = ParseDecimal(size))
        shape.push_back(number->value);
    }
  }
}

// The type in [{"float":[1,2,3]}] or ["float", ""].
absl::string_view FirstString(absl::string_view text) {
  const std::vector<absl::string_view> parts =
      absl::StrSplit(text, absl::MaxSplits('"', 2));
  return parts.size() == 3 ? parts[1] : "";
}

bool IsOnnxKey(absl::string_view key) {
  return key == "op_name" || key == "provider" || key == "parent_name" ||
         absl::EndsWith(key, "_index") || absl::EndsWith(key, "_type_shape");
}

// For a kernel, the layer is the name of its node's event.
void ParseOnnxNode(const JsonFields& json, ChromeArgs& args) {
  args.node_index = ParseIndex(json.Arg("node_index"));
  if (!args.node_index) args.node_index = ParseIndex(json.Arg("graph_index"));
  OpDetails& op = args.op;
  op.layer = std::string(json.Arg("parent_name"));
  const absl::string_view inputs = json.Arg("input_type_shape");
  const absl::string_view outputs = json.Arg("output_type_shape");
  op.type = std::string(json.Arg("op_name"));
  op.backend = std::string(json.Arg("provider"));
  AddShapes(inputs, '[', ']', op.input_shapes);
  AddShapes(outputs, '[', ']', op.output_shapes);
  op.flops =
      FlopsOf(Runtime::kOnnx, op.type, op.input_shapes, op.output_shapes);
  // A product of integers may have a result of another type.
  op.data_type = ShortDataType(std::string(FirstString(
      op.flops > 0 || op.output_shapes.empty() ? inputs : outputs)));
}

bool IsTorchKey(absl::string_view key) {
  return key == "Input Dims" || key == "Input dims" || key == "Input type";
}

void ParseTorchOperator(const JsonFields& json, ChromeArgs& args) {
  static constexpr std::pair<absl::string_view, const char*> kTypes[] = {
      {"float", "f32"},          {"double", "f64"},       {"c10::Half", "f16"},
      {"c10::BFloat16", "bf16"}, {"long int", "i64"},     {"int", "i32"},
      {"signed char", "i8"},     {"unsigned char", "u8"}, {"c10::qint8", "i8"},
      {"c10::quint8", "u8"},     {"bool", "bool"}};
  for (const char* key : {"Input Dims", "Input dims"})
    AddShapes(json.Arg(key), '[', ']', args.op.input_shapes);
  for (const auto& [name, brief] : kTypes) {
    if (FirstString(json.Arg("Input type")) == name) args.op.data_type = brief;
  }
}

bool IsTensorFlowKey(absl::string_view key) {
  return key == "name" || key == "op";
}

void ParseTensorFlowNode(const JsonFields& json, ChromeArgs& args) {
  args.op.layer = std::string(json.Arg("name"));
  args.op.type = std::string(json.Arg("op"));
}

bool IsOwnKey(absl::string_view key) {
  return key == "session" || key == "subgraph" || key == "backend" ||
         key == "type" || key == "thread" || key == "layer" ||
         key == "data_type" || key == "flops" || key == "items" ||
         key == "detail" || absl::StartsWith(key, "output_shape_") ||
         absl::StartsWith(key, "input_shape_");
}

// As we and ONE write them.
void ParseOwnArgs(const JsonFields& json, ChromeArgs& args) {
  args.session = ParseIndex(json.Arg("session"));
  args.subgraph = ParseIndex(json.Arg("subgraph"));
  args.thread = ParseIndex(json.Arg("thread"));
  args.items = ParseCount(json.Arg("items"));
  if (json.Arg("detail") == "none") args.detail = Detail::kNone;
  if (json.Arg("detail") == "slowed") args.detail = Detail::kSlowed;
  OpDetails& op = args.op;
  const auto add_shapes = [&json](const char* key, Shapes& shapes) {
    for (size_t i = 0; i < kMaxShapes; ++i) {
      const absl::string_view shape = json.Arg(absl::StrCat(key, i));
      if (shape.empty()) break;
      AddShapes(shape, '(', ')', shapes);
    }
  };
  op.type = std::string(json.Arg("type"));
  op.backend = std::string(json.Arg("backend"));
  op.layer = std::string(json.Arg("layer"));
  op.data_type = std::string(json.Arg("data_type"));
  op.flops = ParseCount(json.Arg("flops"));
  add_shapes("input_shape_", op.input_shapes);
  add_shapes("output_shape_", op.output_shapes);
}

}  // namespace

const ArgsDialect* ArgsDialectOf(absl::string_view category,
                                 const JsonFields& json) {
  static constexpr ArgsDialect kOwn = {IsOwnKey, ParseOwnArgs};
  static constexpr ArgsDialect kOnnx = {IsOnnxKey, ParseOnnxNode};
  static constexpr ArgsDialect kTorch = {IsTorchKey, ParseTorchOperator};
  static constexpr ArgsDialect kTensorFlow = {IsTensorFlowKey,
                                              ParseTensorFlowNode};
  if (category == "op" || category == "run" || category == "scope" ||
      category == "instant")
    return &kOwn;
  if (category == "Node" || category == "Kernel") return &kOnnx;
  if (category == "cpu_op" || category == "Operator") return &kTorch;
  if (category == "Op") return &kTensorFlow;
  return json.Arg("input_shape_0").empty() ? nullptr : &kOwn;
}

}  // namespace ringtrace::internal
