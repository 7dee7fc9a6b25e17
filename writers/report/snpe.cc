// P.snpe.json: the benchmark format of Qualcomm's SNPE, as ONE writes it. The
// format "one" has it as P.json, without the rows that ONE lacks.

#include <map>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/stats/summary.h"
#include "writers/file/rewritten_file.h"
#include "writers/formats.h"
#include "writers/text/escape.h"
#include "writers/text/faults.h"

namespace ringtrace::internal {
namespace {

enum class SnpeRows : uint8_t { kAll, kOnes };

// A JSON object with sorted keys, indented by tabs. Values are JSON text.
class SortedObject {
 public:
  // A key that is taken gets " #2", " #3" and so on.
  void Add(absl::string_view key, std::string value) {
    std::string unique(key);
    while (members_.count(unique) > 0) {
      unique = absl::StrCat(key, " #", ++repeats_[absl::StrCat(key)] + 1);
    }
    members_[unique] = std::move(value);
  }

  // It gives up its members on the way, since those of ops can be megabytes.
  std::string Text(size_t depth) && {
    if (members_.empty()) return "{}";
    const std::string indent(depth, '\t');
    size_t size = 0;
    for (const auto& [key, value] : members_) {
      size += key.size() + value.size() + depth + 16;
    }
    std::string text;
    text.reserve(size);
    for (; !members_.empty(); members_.erase(members_.begin())) {
      const auto& [key, value] = *members_.begin();
      absl::StrAppend(&text, text.empty() ? "{\n\t" : ",\n\t", indent,
                      JsonString(key), " : ", value);
    }
    absl::StrAppend(&text, "\n", indent, "}");
    return text;
  }

 private:
  std::map<std::string, std::string> members_;
  std::map<std::string, uint64_t> repeats_;
};

std::string SnpeEntry(absl::string_view unit, uint64_t mean, uint64_t max,
                      uint64_t min, absl::string_view runtime,
                      bool has_spread = true) {
  SortedObject entry;
  entry.Add(absl::StrCat("Avg_", unit), absl::StrCat(mean));
  entry.Add(absl::StrCat("Max_", unit),
            has_spread ? absl::StrCat(max) : "null");
  entry.Add(absl::StrCat("Min_", unit),
            has_spread ? absl::StrCat(min) : "null");
  entry.Add("Runtime", JsonString(runtime));
  return std::move(entry).Text(3);
}

std::string SnpeTimes(const Histogram& times, absl::string_view runtime) {
  const auto micros = [](int64_t ns) {
    return static_cast<uint64_t>(ns) / 1000;
  };
  return SnpeEntry("Time", micros(times.sum()) / times.count(),
                   micros(times.max()), micros(times.min()), runtime,
                   times.has_spread());
}

uint64_t SnpeSize(CounterStats::Value value) {
  if (const auto* integer = std::get_if<int64_t>(&value)) {
    return static_cast<uint64_t>(std::max<int64_t>(*integer, 0));
  }
  return static_cast<uint64_t>(
      std::clamp(*std::get_if<double>(&value), 0.0, 0x1p63));
}

SortedObject SnpeMemory(const Statistics& statistics, SnpeRows rows) {
  SortedObject memory;
  for (const CounterStats& counter : statistics.counters()) {
    if (!counter.builtin || counter.count == 0 ||
        !counter.name->as_counter.is_usage() ||
        (rows == SnpeRows::kOnes && counter.name->text == "rss")) {
      continue;
    }
    memory.Add(counter.name->text,
               SnpeEntry("Size", SnpeSize(counter.Mean()),
                         SnpeSize(counter.max), SnpeSize(counter.min), "NA"));
  }
  return memory;
}

std::string SnpeLabel(const Catalog& catalog, const SubgraphDef& subgraph) {
  const SessionDef& session = *subgraph.session;
  const bool several = catalog.sessions().size() > 1 || session.pooled;
  return absl::StrCat(
      several ? absl::StrCat("$", session.number, " session ") : "", "$",
      subgraph.index, " subgraph");
}

SortedObject SnpeExecutionData(const Catalog& catalog,
                               const Statistics& statistics, SnpeRows rows) {
  SortedObject runtime;
  if (const Summary summary(catalog, statistics);
      summary.all_runs.count() > 0) {
    runtime.Add("Graph", SnpeTimes(summary.all_runs, "runtime"));
  }
  // In the order of definition, so that equal labels keep their numbers.
  for (const SubgraphDef& subgraph : catalog.subgraphs()) {
    const SpanStats* stats = statistics.Of(subgraph);
    if (stats != nullptr && rows == SnpeRows::kAll) {
      runtime.Add(SnpeLabel(catalog, subgraph),
                  SnpeTimes(stats->durations, "runtime"));
    }
  }
  std::map<absl::string_view, SortedObject> backends;
  for (const OpDef& op : catalog.ops()) {
    if (const SpanStats* stats = statistics.Of(op)) {
      backends[op.backend].Add(absl::StrCat(SnpeLabel(catalog, *op.subgraph),
                                            " $", op.index, " ", op.name),
                               SnpeTimes(stats->durations, op.backend));
    }
  }
  SortedObject data;
  data.Add("memory", SnpeMemory(statistics, rows).Text(2));
  data.Add("runtime", std::move(runtime).Text(2));
  for (auto& [backend, ops] : backends)
    data.Add(backend, std::move(ops).Text(2));
  return data;
}

template <SnpeRows kRows>
std::string RenderSnpe(const WriterContext& context, bool final) {
  SortedObject ours;
  ours.Add("complete", final ? "true" : "false");
  for (const StatedFault& fault : StatedFaults(context.trace.faults)) {
    ours.Add(fault.key, absl::StrCat(fault.count));
  }
  SortedObject root;
  root.Add("Execution_Data",
           SnpeExecutionData(context.trace.catalog, context.statistics, kRows)
               .Text(1));
  root.Add("ringtrace", std::move(ours).Text(1));
  root.Add("version", "\"2\"");
  return std::move(root).Text(0) + "\n";
}

}  // namespace

std::unique_ptr<Sink> MakeSnpeWriter(const WriterContext& context) {
  std::vector<absl::string_view> suffixes = {".snpe.json"};
  if (context.config.bare_snpe) suffixes.emplace_back("");
  return MakeReport(context, suffixes, RenderSnpe<SnpeRows::kAll>);
}

std::unique_ptr<Sink> MakeOneSnpeWriter(const WriterContext& context) {
  return MakeReport(context, {".json"}, RenderSnpe<SnpeRows::kOnes>);
}

}  // namespace ringtrace::internal
