#include "writers/text/titles.h"

#include "absl/strings/str_cat.h"

namespace ringtrace::internal {

std::string SubgraphTitle(const SubgraphDef& subgraph) {
  return subgraph.name.empty() ? absl::StrCat("subgraph ", subgraph.index)
                               : subgraph.name;
}

std::string NumberedSession(const SessionDef& session) {
  return absl::StrCat(session.number, session.pooled ? "+" : "",
                      session.name.empty() ? "" : " ", session.name);
}

std::string NumberedSubgraph(const SubgraphDef& subgraph) {
  return absl::StrCat(subgraph.index, subgraph.name.empty() ? "" : " ",
                      subgraph.name);
}

}  // namespace ringtrace::internal
