#include "writers/text/op_text.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "writers/text/escape.h"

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

std::string ShortLayer(const OpDef& op, size_t limit) {
  if (op.layer == op.name) return "";
  if (op.layer.size() <= limit) return op.layer;
  // TensorFlow Lite's converter joins the names of all that it fused. The first
  // is that of the last layer among them.
  const std::string first = op.layer.substr(0, op.layer.find(';', 1));
  const char* const more = first.size() < op.layer.size() ? ";…" : "";
  if (first.size() + 2 <= limit) return first + more;
  // Of a path, the part before the last is the layer, and the last only its op.
  const std::vector<std::string> path = absl::StrSplit(first, '/');
  if (path.size() < 2) return Shorten(op.layer, limit);
  const std::string& layer = path[path.size() - 2];
  const std::string both = absl::StrCat(layer, "/", path.back());
  if (both.size() + 4 <= limit) return absl::StrCat("…/", both, more);
  return Shorten(layer, limit - 2) + "/…";
}

std::string LabelWithLayer(const OpDef& op) {
  const std::string layer = ShortLayer(op);
  return layer.empty() ? op.label : absl::StrCat(op.label, " (", layer, ")");
}

}  // namespace ringtrace::internal
