// The pieces of the JSON in the page. html/data.js has its types.

#ifndef RINGTRACE_WRITERS_REPORT_HTML_JSON_H_
#define RINGTRACE_WRITERS_REPORT_HTML_JSON_H_

#include <initializer_list>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/model/catalog.h"
#include "core/stats/envelope.h"
#include "writers/text/titles.h"

namespace ringtrace::internal {

// Values are JSON already.
inline std::string PageObject(
    std::initializer_list<std::pair<const char*, std::string>> fields) {
  std::string json = "{";
  for (const auto& [key, value] : fields) {
    absl::StrAppend(&json, json.size() > 1 ? ",\"" : "\"", key, "\":", value);
  }
  return json += '}';
}

// Leaves out the items for which `format` gives nothing.
template <typename Items, typename Format>
std::string PageList(const Items& items, Format format) {
  std::string json = "[";
  for (const auto& item : items) {
    const std::string value = format(item);
    if (!value.empty())
      absl::StrAppend(&json, json.size() > 1 ? "," : "", value);
  }
  return json += ']';
}

template <typename First, typename... Rest>
std::string PageTuple(const First& first, const Rest&... rest) {
  std::string json = absl::StrCat("[", first);
  (absl::StrAppend(&json, ",", rest), ...);
  return json += ']';
}

inline std::string PageBool(bool value) { return value ? "true" : "false"; }

inline std::string PageSeries(const Envelope& series) {
  return PageList(series.bins(), [](const Envelope::Bin& bin) {
    return PageTuple(bin.first_x, bin.last_x, bin.max_x, bin.min, bin.max,
                     bin.last);
  });
}

// Its title, and which process is meant if there are several.
inline std::string PageSessionName(const Catalog& catalog,
                                   const SessionDef& session) {
  if (catalog.processes().size() < 2) return SessionTitle(session);
  return absl::StrCat(SessionTitle(session), ", pid ", session.process->pid);
}

inline std::string PagePlace(const Catalog& catalog,
                             const SubgraphDef& subgraph) {
  return absl::StrCat(PageSessionName(catalog, *subgraph.session), " / ",
                      SubgraphTitle(subgraph));
}

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_REPORT_HTML_JSON_H_
