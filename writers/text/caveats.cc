#include "writers/text/caveats.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "core/model/printed.h"
#include "writers/text/titles.h"

namespace ringtrace::internal {

std::string TimelineCaveat(const Catalog& catalog) {
  if (absl::c_none_of(catalog.processes(), IsFromTimeline)) return "";
  return "A timeline was read, which unlike a capture has no page faults per "
         "op, allocations or packets, gives no op its time off the core, and "
         "has built-in counters only where they change: their means are of "
         "those values.";
}

std::vector<std::string> UsageCaveats(const Trace& trace) {
  const Catalog& catalog = trace.catalog;
  std::vector<std::string> lines;
  for (const ProcessDef& process : catalog.processes()) {
    if (!process.has_usage || process.usage_source == UsageSource::kProcess)
      continue;
    std::string line =
        process.usage_source == UsageSource::kKernel
            ? "Faults and time off the core are from the kernel's records, "
              "summed over the covered calls."
            : absl::StrCat(
                  "Faults and switches are sampled, and summed over the "
                  "covered "
                  "calls. There are no kernel records: ",
                  process.why_not_kernel, ".");
    if (!absl::c_linear_search(lines, line)) lines.push_back(std::move(line));
  }
  if (!trace.has_estimated_ops) return lines;
  if (!lines.empty()) {
    lines.emplace_back(
        "A delegate's ops are placed by estimate. Only the kernel's records "
        "cover them, and a fault close to an edge may go to the neighbour.");
  }
  lines.emplace_back(
      "The runtime cuts a delegate's op to whole microseconds. That moves 0.5 "
      "µs a call, on average, to the time between ops.");
  return lines;
}

std::vector<std::string> SourceCaveats(const Trace& trace) {
  const Catalog& catalog = trace.catalog;
  std::vector<std::string> lines = UsageCaveats(trace);
  for (const ProcessDef& process : catalog.processes()) {
    if (process.clock.empty()) continue;
    std::string line = absl::StrCat(
        "Process ", process.pid, " was timed by the ", process.clock, " clock");
    if (process.span_cost_ns > 0) {
      absl::StrAppend(&line, "; a span costs about ", process.span_cost_ns,
                      " ns");
    }
    line += ".";
    if (!absl::c_linear_search(lines, line)) lines.push_back(std::move(line));
  }
  std::string lacks = TimelineCaveat(catalog);
  if (!lacks.empty()) lines.push_back(std::move(lacks));
  if (trace.has_averages) {
    lines.emplace_back(
        "An input holds only means, so its percentiles, maxima and single runs "
        "are unknown.");
  }
  return lines;
}

std::vector<std::string> DetailCaveats(const Summary& summary) {
  constexpr size_t kMostLines = 8;
  std::vector<std::string> lines;
  bool scaled = false;
  for (const SessionSummary& session : summary.sessions) {
    for (const SubgraphSummary& subgraph : session.subgraphs) {
      const Cost& runs = subgraph.runs;
      if (runs.details == nullptr) continue;
      scaled |= runs.details->detailed() > 0;
      if (lines.size() == kMostLines) continue;
      std::string& line = lines.emplace_back(absl::StrCat(
          NumberedSession(*session.session), " / ", runs.subgraph->name,
          ": ops are from ", runs.details->detailed(), " of ",
          runs.details->count(), " runs"));
      if (const auto slowdown = runs.details->Slowdown(runs.stats->durations)) {
        absl::StrAppend(&line, "; with the hook a run takes ",
                        Printed("%.2f", *slowdown), " times as long");
      } else if (runs.details->all_slowed()) {
        line += "; no run went without the hook, so latency includes it";
      }
      line += ".";
    }
  }
  if (scaled) {
    lines.emplace_back(
        "Latency leaves out runs that a hook slowed. Ops' self times and "
        "shares are scaled to all runs.");
  }
  return lines;
}

std::string EvidenceLine(const SlowRun& run) {
  const ProcessDef& process = *run.process;
  // Other tools' files name no clock.
  if (!process.clock.empty() && !IsFromTimeline(process))
    return run.EvidenceText();
  return absl::StrCat(run.evidence.empty() ? "none" : run.EvidenceText(),
                      " (the input does not hold what the thread used)");
}

}  // namespace ringtrace::internal
