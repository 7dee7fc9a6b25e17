// The C API for describing models and making names.

#include <algorithm>
#include <exception>
#include <mutex>
#include <string>
#include <utility>

#include "absl/strings/string_view.h"
#include "core/record/cold_section.h"
#include "core/record/fault_counters.h"
#include "core/record/limits.h"
#include "core/record/name_table.h"
#include "core/record/registry.h"
#include "core/record/sized.h"
#include "core/record/threads.h"
#include "ringtrace/c.h"

namespace ringtrace::internal {
namespace {

size_t AtMost(size_t count, size_t limit) {
  if (count > limit) process_faults.Add(Fault::kLengthLimit);
  return std::min(count, limit);
}

// Cuts text to the limit, between characters.
absl::string_view Clip(const char* text, size_t length) {
  if (text == nullptr) return "";
  size_t kept = AtMost(length, kMaxNameBytes);
  while (kept < length && kept + 3 > kMaxNameBytes &&
         (text[kept] & 0xc0) == 0x80) {
    --kept;
  }
  return {text, kept};
}

// Returns what `change` does to the registry, or kRefusedId if it cannot run.
template <typename Change>
uint32_t WithRegistry(Change change) {
  const ColdSection section;
  if (section.reentered()) return kRefusedId;
  try {
    std::unique_lock lock(ColdMutex());
    const uint32_t id = change(Registry::Get());
    const UnstoredChanges changes = Registry::Get().TakeUnstored();
    lock.unlock();
    changes.Store();
    return id;
  } catch (const std::exception&) {
    process_faults.Add(Fault::kDefinitionLimit);
    return kRefusedId;
  }
}

Definition Named(Definition::Type type, uint32_t parent,
                 absl::string_view name) {
  Definition definition;
  definition.type = type;
  definition.parent = parent;
  definition.name = std::string(name);
  return definition;
}

Shapes ShapesOf(const ringtrace_shape* given, size_t count) {
  Shapes shapes(given != nullptr ? AtMost(count, kMaxShapes) : 0);
  for (size_t i = 0; i < shapes.size(); ++i) {
    const int64_t* const dims = given[i].dims;
    if (dims == nullptr) continue;
    shapes[i].assign(dims, dims + AtMost(given[i].rank, kMaxRank));
  }
  return shapes;
}

OpDetails DetailsOf(const ringtrace_op_info& info) {
  const auto text = [](ringtrace_text given) {
    return std::string(Clip(given.data, given.length));
  };
  OpDetails op;
  op.type = text(info.type);
  op.backend = text(info.backend);
  op.fused = std::max(info.fused, 1U);
  op.input_shapes = ShapesOf(info.input_shapes, info.input_shape_count);
  op.io_bytes = info.io_bytes;
  op.quantized = info.quantized != 0;
  op.layer = text(info.layer);
  op.output_shapes = ShapesOf(info.output_shapes, info.output_shape_count);
  op.data_type = text(info.data_type);
  op.flops = info.flops;
  return op;
}

}  // namespace

extern "C" {

RINGTRACE_API ringtrace_session
ringtrace_session_create(const char* name, size_t length) noexcept {
  KeepUpWithSessions();
  return {WithRegistry([&](Registry& registry) {
    return registry.Add(
        Named(Definition::Type::kSession, kNoId, Clip(name, length)));
  })};
}

RINGTRACE_API void ringtrace_session_destroy(
    ringtrace_session session) noexcept {
  if (session.id < kFirstId) return;
  WithRegistry([&](Registry& registry) {
    registry.EndSession(session.id);
    return kNoId;
  });
}

RINGTRACE_API ringtrace_subgraph ringtrace_subgraph_add(
    ringtrace_session session, const char* name, size_t length) noexcept {
  return {WithRegistry([&](Registry& registry) {
    return registry.Add(
        Named(Definition::Type::kSubgraph, session.id, Clip(name, length)));
  })};
}

RINGTRACE_API ringtrace_op
ringtrace_op_add(ringtrace_subgraph subgraph, const char* name, size_t length,
                 const ringtrace_op_info* info) noexcept {
  const ringtrace_op_info known = ReadSized(info);
  return {WithRegistry([&](Registry& registry) {
    Definition op =
        Named(Definition::Type::kOp, subgraph.id, Clip(name, length));
    op.index = known.index;
    op.op = DetailsOf(known);
    return registry.Add(std::move(op), known.has_index != 0);
  })};
}

RINGTRACE_API ringtrace_name ringtrace_name_get(const char* text,
                                                size_t length) noexcept {
  const absl::string_view clipped = Clip(text, length);
  const uint32_t id = FindName(clipped);
  if (id != kNoId) return {id};
  // Not kRefusedId, which a site would keep for good.
  if (HasRole(Role::kCold) || HasRole(Role::kFlusher)) return {kNoId};
  if (AtNameLimit()) return {kRefusedId};
  return {WithRegistry(
      [&](Registry& registry) { return AddName(registry, clipped); })};
}

}  // extern "C"

}  // namespace ringtrace::internal
