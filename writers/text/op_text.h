// How the formats spell what is known about an op.

#ifndef RINGTRACE_WRITERS_TEXT_OP_TEXT_H_
#define RINGTRACE_WRITERS_TEXT_OP_TEXT_H_

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "core/model/catalog.h"

namespace ringtrace::internal {

// The arguments of an op on a timeline that are text, but for backend and type.
std::vector<std::pair<std::string, std::string>> TimelineArgs(const OpDef& op);

// "[[1,8,8,3],[3]]".
std::string ShapesJson(const Shapes& shapes);

// TensorFlow Lite's converter joins the names of all that it fused. This is the
// first, which is that of the last layer among them, and ";…" for any others.
std::string FirstLayer(const OpDef& op);

// Its layer in at most `limit` characters, for a table that must stay narrow.
// Empty if that would only repeat its name.
std::string ShortLayer(const OpDef& op, size_t limit = 40);

// "$6 Conv2D", and its short layer in brackets if it has one.
std::string LabelWithLayer(const OpDef& op);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_TEXT_OP_TEXT_H_
