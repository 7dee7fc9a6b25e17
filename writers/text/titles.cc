#include "writers/text/titles.h"

#include "absl/strings/str_cat.h"

namespace ringtrace::internal {

std::string SessionTitle(const SessionDef& session) {
  std::string number = session.pooled
                           ? absl::StrCat("sessions ", session.number, "+")
                           : absl::StrCat("session ", session.number);
  if (session.name.empty()) return number;
  return absl::StrCat(session.name, " (", number, ")");
}

std::string SubgraphTitle(const SubgraphDef& subgraph) {
  return subgraph.name.empty() ? absl::StrCat("subgraph ", subgraph.index)
                               : subgraph.name;
}

}  // namespace ringtrace::internal
