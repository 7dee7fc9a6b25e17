#include "core/stats/deadlines.h"

#include <cmath>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace ringtrace::internal {
namespace {

constexpr size_t kMaxDeadlines = 64;

// 0 unless it is a positive time with a unit.
int64_t DeadlineNs(absl::string_view given) {
  constexpr std::pair<const char*, double> kUnits[] = {
      {"ns", 1}, {"us", 1e3}, {"µs", 1e3}, {"ms", 1e6}, {"s", 1e9}};
  const std::string text =
      absl::AsciiStrToLower(absl::StripAsciiWhitespace(given));
  for (const auto& [unit, ns] : kUnits) {
    absl::string_view digits = text;
    if (!absl::ConsumeSuffix(&digits, unit)) continue;
    double number = 0;
    const bool fits = absl::SimpleAtod(digits, &number) && number * ns >= 1 &&
                      number * ns < 1e18;
    return fits ? std::llround(number * ns) : 0;
  }
  return 0;
}

// Finds the next comma that is not in a name's shape, as that of "main [64,8]".
struct DeadlineComma {
  static absl::string_view Find(absl::string_view text, size_t at) {
    bool in_shape = false;
    for (; at < text.size() && (in_shape || text[at] != ','); ++at) {
      in_shape =
          text[at] == '[' || (in_shape && text[at] != ']' && text[at] != '=');
    }
    return text.substr(at, 1);
  }
};

template <typename Counts>
auto FindDeadline(Counts& counts, absl::string_view name) {
  return absl::c_find_if(
      counts, [name](const Deadline& other) { return other.name == name; });
}

template <typename Counts>
void AddNewDeadlines(const std::vector<Deadline>& deadlines, Counts& counts) {
  for (const Deadline& deadline : deadlines) {
    if (counts.size() < 2 * kMaxDeadlines &&
        FindDeadline(counts, deadline.name) == counts.end()) {
      counts.push_back({deadline});
    }
  }
}

std::vector<Deadline> DeadlinesOf(const ProcessDef& process) {
  return ParseDeadlines(process.deadlines).value_or(std::vector<Deadline>());
}

}  // namespace

std::optional<std::vector<Deadline>> ParseDeadlines(absl::string_view text) {
  std::vector<Deadline> deadlines;
  for (const absl::string_view item :
       absl::StrSplit(text, DeadlineComma(), absl::SkipWhitespace())) {
    const size_t equals = item.rfind('=');
    if (equals == item.npos) return std::nullopt;
    const Deadline deadline = {
        ValidUtf8(absl::StripAsciiWhitespace(item.substr(0, equals))),
        DeadlineNs(item.substr(equals + 1))};
    if (deadline.name.empty() || deadline.ns == 0) return std::nullopt;
    const auto earlier = FindDeadline(deadlines, deadline.name);
    (earlier != deadlines.end() ? *earlier : deadlines.emplace_back()) =
        deadline;
    if (deadlines.size() > kMaxDeadlines) return std::nullopt;
  }
  return deadlines;
}

std::array<std::string, 3> DeadlineNamesOf(const SubgraphDef& subgraph) {
  const std::string& session = subgraph.session->name;
  return {absl::StrCat(session, "/", subgraph.name),
          absl::StrCat(session, "/", WithoutShapes(subgraph.name)), session};
}

Deadlines::Deadlines(const Catalog& catalog, const std::vector<Deadline>& given)
    : catalog_(catalog) {
  AddNewDeadlines(given, counts_);
}

void Deadlines::AddThoseOfProcesses() {
  for (; processes_ < catalog_.processes().size(); ++processes_)
    AddNewDeadlines(DeadlinesOf(catalog_.processes()[processes_]), counts_);
  of_scopes_ = {};  // Processes share names, and not subgraphs.
}

DeadlineCount* Deadlines::Named(absl::string_view name) {
  const auto found = FindDeadline(counts_, name);
  return found != counts_.end() ? &*found : nullptr;
}

DeadlineCount* Deadlines::Find(const SpanEvent& span) {
  if (!span.counts()) return nullptr;
  if (span.kind == SpanKind::kScope) {
    const uint32_t slot = span.name->slot;
    if (of_scopes_.Find(slot) == nullptr) {
      DeadlineCount* const own = Named(span.name->text);
      of_scopes_[slot] =
          own != nullptr ? own : Named(WithoutShapes(span.name->text));
    }
    DeadlineCount* const found = of_scopes_[slot];
    // A run inside the first such scope has ended before it.
    if (found != nullptr && !found->is_of_scope)
      *found = {{found->name, found->ns}, 0, 0, 0, true};
    return found;
  }
  if (span.kind != SpanKind::kRun || !span.run->outermost()) return nullptr;
  const SubgraphDef& subgraph = *span.run->subgraph;
  if (of_subgraphs_.Find(subgraph.slot) == nullptr) {
    DeadlineCount* own = nullptr;
    for (const std::string& name : DeadlineNamesOf(subgraph)) {
      if (own == nullptr) own = Named(name);
    }
    of_subgraphs_[subgraph.slot] = own;
  }
  DeadlineCount* const found = of_subgraphs_[subgraph.slot];
  return found != nullptr && !found->is_of_scope ? found : nullptr;
}

int64_t Deadlines::NsOf(const SubgraphDef& subgraph) const {
  const auto* const found = of_subgraphs_.Find(subgraph.slot);
  return found && *found && !(*found)->is_of_scope ? (*found)->ns : 0;
}

std::vector<DeadlineCount> Deadlines::All() const {
  std::vector<DeadlineCount> all(counts_.begin(), counts_.end());
  for (size_t i = processes_; i < catalog_.processes().size(); ++i)
    AddNewDeadlines(DeadlinesOf(catalog_.processes()[i]), all);
  return all;
}

}  // namespace ringtrace::internal
