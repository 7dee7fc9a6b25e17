#include "writers/text/op_text.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "writers/text/escape.h"
#include "writers/text/fit.h"

namespace ringtrace::internal {

std::vector<std::pair<std::string, std::string>> TimelineArgs(const OpDef& op) {
  std::vector<std::pair<std::string, std::string>> args;
  // As ONE writes them.
  const auto add_shapes = [&args](const char* key, const Shapes& shapes) {
    for (size_t i = 0; i < shapes.size(); ++i) {
      args.emplace_back(
          absl::StrCat(key, i),
          absl::StrCat("shape(", absl::StrJoin(shapes[i], " "), ")"));
    }
  };
  add_shapes("input_shape_", op.input_shapes);
  add_shapes("output_shape_", op.output_shapes);
  if (!op.layer.empty()) args.emplace_back("layer", op.layer);
  if (!op.data_type.empty()) args.emplace_back("data_type", op.data_type);
  return args;
}

std::string ShapesJson(const Shapes& shapes) {
  return absl::StrCat(
      "[", absl::StrReplaceAll(ShapesText(shapes), {{" ", ","}}), "]");
}

std::string FirstLayer(const OpDef& op) {
  const size_t end = op.layer.find(';', 1);
  return end == std::string::npos ? op.layer : op.layer.substr(0, end) + ";…";
}

std::string ShortLayer(const OpDef& op, size_t limit) {
  if (op.layer == op.name) return "";
  if (op.layer.size() <= limit) return op.layer;
  std::string first = FirstLayer(op);
  if (DisplayWidth(first) <= limit) return first;
  return ShortenApart({op.layer.substr(0, op.layer.find(';', 1))}, limit)[0];
}

std::string LabelWithLayer(const OpDef& op) {
  const std::string layer = ShortLayer(op);
  return layer.empty() ? op.label : absl::StrCat(op.label, " (", layer, ")");
}

}  // namespace ringtrace::internal
