#include "core/model/catalog.h"

#include <initializer_list>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace ringtrace::internal {
namespace {

// The length of the valid sequence that starts `text`, or 0.
size_t SequenceLength(absl::string_view text) {
  const auto byte = [text](size_t i) { return static_cast<uint8_t>(text[i]); };
  const uint8_t lead = byte(0);
  if (lead < 0x80) return 1;
  if (lead < 0xc2 || lead > 0xf4) return 0;
  const size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  if (text.size() < length) return 0;
  uint32_t code = lead & (0x7fU >> length);
  for (size_t i = 1; i < length; ++i) {
    if ((byte(i) & 0xc0) != 0x80) return 0;
    code = code << 6 | (byte(i) & 0x3fU);
  }
  constexpr uint32_t kLeast[] = {0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  return code < kLeast[length] || code > 0x10ffff || surrogate ? 0 : length;
}

template <typename Def>
Def& Append(std::deque<Def>& entries) {
  Def& def = entries.emplace_back();
  def.slot = static_cast<uint32_t>(entries.size() - 1);
  return def;
}

}  // namespace

std::string SessionDef::Label() const {
  if (file.empty()) return name;
  return name.empty() ? file : absl::StrCat(name, " (", file, ")");
}

std::string SessionTitle(const SessionDef& session) {
  std::string number = session.pooled
                           ? absl::StrCat("sessions ", session.number, "+")
                           : absl::StrCat("session ", session.number);
  const std::string label = session.Label();
  return label.empty() ? number : absl::StrCat(label, " (", number, ")");
}

std::string ShapesText(const Shapes& shapes) {
  return absl::StrJoin(shapes, " ", [](std::string* out, const auto& shape) {
    absl::StrAppend(out, "[", absl::StrJoin(shape, ","), "]");
  });
}

absl::string_view WithoutShapes(absl::string_view name) {
  return absl::EndsWith(name, "]") ? name.substr(0, name.find(" [")) : name;
}

std::string OpKey(uint32_t index, absl::string_view name, const OpDetails& op) {
  std::string key = absl::StrCat(
      index, " ", op.fused, " ", op.io_bytes, " ", op.quantized, " ", op.flops,
      ShapesText(op.input_shapes), ">", ShapesText(op.output_shapes));
  for (const absl::string_view text : std::initializer_list<absl::string_view>{
           name, op.type, op.backend, op.layer, op.data_type}) {
    absl::StrAppend(&key, " ", text.size(), " ", text);
  }
  return key;
}

std::string ValidUtf8(absl::string_view text) {
  std::string valid;
  valid.reserve(text.size());
  while (!text.empty()) {
    const size_t length = SequenceLength(text);
    absl::StrAppend(&valid, length == 0 ? "\uFFFD" : text.substr(0, length));
    text.remove_prefix(length == 0 ? 1 : length);
  }
  return valid;
}

const ProcessDef* Catalog::AddProcess(const ProcessInfo& info) {
  ProcessDef& def = Append(processes_);
  static_cast<ProcessInfo&>(def) = info;
  def.name = ValidUtf8(info.name);
  def.clock = ValidUtf8(info.clock);
  def.why_not_kernel = ValidUtf8(info.why_not_kernel);
  return &def;
}

const NameDef* Catalog::AddName(absl::string_view text) {
  std::string valid = ValidUtf8(text);
  const auto known = names_by_text_.find(valid);
  if (known != names_by_text_.end()) return known->second;
  NameDef& def = Append(names_);
  def.text = std::move(valid);
  def.as_counter = BuiltinCounterNamed(def.text);
  names_by_text_[def.text] = &def;
  return &def;
}

const SessionDef* Catalog::AddSession(const ProcessDef* process,
                                      uint32_t number, absl::string_view name,
                                      bool pooled) {
  std::pair<uint32_t, std::string> key(process->slot, ValidUtf8(name));
  if (pooled) {
    if (pooled_sessions_.size() >= kMaxPools &&
        !pooled_sessions_.contains(key)) {
      key.second = "(other sessions)";
    }
    const auto known = pooled_sessions_.find(key);
    if (known != pooled_sessions_.end()) return known->second;
  }
  SessionDef& def = Append(sessions_);
  def.process = process;
  def.number = number;
  def.name = key.second;
  def.pooled = pooled;
  if (pooled) pooled_sessions_[key] = &def;
  if (!file_.empty()) TellFromOtherFiles(def);
  return &def;
}

void Catalog::TellFromOtherFiles(SessionDef& session) {
  // Other tools' files name no clock, and their pids tell a reader nothing.
  const ProcessDef& process = *session.process;
  const std::string title = absl::StrCat(
      process.clock.empty() ? 0 : process.pid, " ", SessionTitle(session));
  const auto& [slot, file] =
      titles_.try_emplace(title, session.slot, file_).first->second;
  if (file == file_) return;
  sessions_[slot].file = file;
  session.file = file_;
}

const SubgraphDef* Catalog::AddSubgraph(const SessionDef* session,
                                        uint32_t index,
                                        absl::string_view name) {
  const std::pair key(session->slot, absl::StrCat(index, " ", name));
  const auto known = pooled_subgraphs_.find(key);
  if (known != pooled_subgraphs_.end()) return known->second;
  if (subgraphs_.size() >= kMaxEntries) return nullptr;
  SubgraphDef& def = Append(subgraphs_);
  def.session = session;
  def.index = index;
  def.name = ValidUtf8(name);
  if (session->pooled) pooled_subgraphs_[key] = &def;
  return &def;
}

const OpDef* Catalog::AddOp(const SubgraphDef* subgraph, uint32_t index,
                            absl::string_view name, const OpDetails& details) {
  const std::pair key(subgraph->slot, OpKey(index, name, details));
  const auto known = pooled_ops_.find(key);
  if (known != pooled_ops_.end()) return known->second;
  if (ops_.size() >= kMaxEntries) return nullptr;
  OpDef& def = Append(ops_);
  static_cast<OpDetails&>(def) = details;
  def.subgraph = subgraph;
  def.index = index;
  def.name = ValidUtf8(name);
  def.type = details.type.empty() ? def.name : ValidUtf8(details.type);
  def.backend = details.backend.empty() ? "cpu" : ValidUtf8(details.backend);
  def.layer = ValidUtf8(details.layer);
  def.data_type = ValidUtf8(details.data_type);
  def.label = absl::StrCat("$", index, " ", def.name);
  if (def.fused > 1) absl::StrAppend(&def.label, " (+", def.fused - 1, ")");
  if (subgraph->session->pooled) pooled_ops_[key] = &def;
  return &def;
}

}  // namespace ringtrace::internal
