// What every format calls a subgraph, and a session in a table.

#ifndef RINGTRACE_WRITERS_TEXT_TITLES_H_
#define RINGTRACE_WRITERS_TEXT_TITLES_H_

#include <string>

#include "core/model/catalog.h"

namespace ringtrace::internal {

// Its name, or "subgraph 2" if it has none.
std::string SubgraphTitle(const SubgraphDef& subgraph);

// "0 mobilenet_v2" and "2 body", for the cells of a table.
std::string NumberedSession(const SessionDef& session);
std::string NumberedSubgraph(const SubgraphDef& subgraph);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_TEXT_TITLES_H_
