#include "core/stats/costs/op_groups.h"

#include <algorithm>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace ringtrace::internal {
namespace {

struct NumberInName {
  size_t begin;
  size_t end;
};

// The first one from `at` that is a word of its own: in "conv2d_3", the 3.
std::optional<NumberInName> NextNumber(absl::string_view text, size_t at) {
  const auto is_word = [text](size_t i) {
    return i < text.size() &&
           absl::ascii_isalnum(static_cast<unsigned char>(text[i]));
  };
  while (at < text.size()) {
    const size_t begin = at;
    while (is_word(at)) ++at;
    if (at > begin && text.find_first_not_of("0123456789", begin) >= at)
      return NumberInName{begin, at};
    ++at;
  }
  return std::nullopt;
}

// TensorFlow Lite's converter joins the names of all that it fused.
absl::string_view LayerOrName(const OpDef& op) {
  const absl::string_view text = op.layer.empty() ? op.name : op.layer;
  return text.substr(0, text.find(';', 1));
}

std::string RoleOf(const OpDef& op) {
  const absl::string_view text =
      NextNumber(op.name, 0) && op.name != op.layer ? op.name : LayerOrName(op);
  std::string role;
  size_t at = 0;
  while (const auto number = NextNumber(text, at)) {
    absl::StrAppend(&role, text.substr(at, number->begin - at));
    // The first "conv2d" has no number, and the second is "conv2d_1".
    const bool is_suffix =
        !role.empty() && (role.back() == '_' || role.back() == '-');
    is_suffix ? role.pop_back() : role.push_back('*');
    at = number->end;
  }
  return absl::StrCat(role, text.substr(at));
}

// The folders that all paths among the layers begin with.
size_t CommonFolders(const std::vector<const OpDef*>& ops) {
  std::optional<absl::string_view> common;
  for (const OpDef* op : ops) {
    const absl::string_view path = LayerOrName(*op);
    if (path.find('/') == path.npos) continue;
    if (!common) common = path;
    const auto differs =
        std::mismatch(path.begin(), path.end(), common->begin(), common->end());
    common = path.substr(0, static_cast<size_t>(differs.first - path.begin()));
  }
  return common ? common->rfind('/') + 1 : 0;
}

std::string BlockOf(const OpDef& op, size_t common_folders) {
  // llama.cpp's nodes end in the number that its weights have after "blk.".
  if (const auto number = NextNumber(op.name, 0);
      number && number->begin > 0 && op.name[number->begin - 1] == '-') {
    return "blk." + op.name.substr(number->begin, number->end - number->begin);
  }
  absl::string_view text = LayerOrName(op);
  if (text.find('/') != text.npos) text.remove_prefix(common_folders);
  const auto number = NextNumber(text, 0);
  if (number && number->end < text.size())
    return std::string(text.substr(0, number->end));
  const size_t end = text.find_first_of("/.", 1);
  return end == text.npos ? "" : std::string(text.substr(0, end));
}

}  // namespace

std::vector<std::string> GroupNames(const std::vector<const OpDef*>& ops,
                                    Grouping grouping) {
  const size_t common = grouping == Grouping::kLayer ? CommonFolders(ops) : 0;
  std::vector<std::string> names;
  names.reserve(ops.size());
  for (const OpDef* op : ops) {
    names.push_back(grouping == Grouping::kType   ? op->type
                    : grouping == Grouping::kRole ? RoleOf(*op)
                                                  : BlockOf(*op, common));
  }
  return names;
}

}  // namespace ringtrace::internal
