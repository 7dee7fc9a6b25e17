#include "writers/text/titles.h"

#include "absl/strings/str_cat.h"

namespace ringtrace::internal {

std::string SubgraphTitle(const SubgraphDef& subgraph) {
  return subgraph.name.empty() ? absl::StrCat("subgraph ", subgraph.index)
                               : subgraph.name;
}

std::string NumberedSession(const SessionDef& session) {
  const std::string label = session.Label();
  return absl::StrCat(session.number, session.pooled ? "+" : "",
                      label.empty() ? "" : " ", label);
}

std::string NumberedSubgraph(const SubgraphDef& subgraph) {
  return absl::StrCat(subgraph.index, subgraph.name.empty() ? "" : " ",
                      subgraph.name);
}

}  // namespace ringtrace::internal
