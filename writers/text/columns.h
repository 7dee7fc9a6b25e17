// The columns of the tables that several views have. Each function fills the
// last row of `table`.

#ifndef RINGTRACE_WRITERS_TEXT_COLUMNS_H_
#define RINGTRACE_WRITERS_TEXT_COLUMNS_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/strings/string_view.h"
#include "core/model/trace.h"
#include "core/stats/packets/rows.h"
#include "core/stats/runs/slow_runs.h"
#include "core/stats/summary.h"
#include "writers/text/table.h"

namespace ringtrace::internal {

// A row of the op table: an op, all ops of one type, or a scope.
struct OpRow {
  static OpRow Of(const Cost& cost);
  static OpRow Of(const ScopeSummary& scope);

  const SessionDef* session = nullptr;
  const SubgraphDef* subgraph = nullptr;
  const OpDef* op = nullptr;
  absl::string_view name;
  absl::string_view type;
  absl::string_view backend;
  const SpanStats* stats = nullptr;  // Required.
  int64_t self_ns = 0;               // As in Cost, as is the next.
  int64_t steady_ns = 0;
  Share share = {};
  Rate gigaflops = {};
};

void AddOpColumns(const OpRow& row, Table& table);
void AddSessionColumns(const SessionSummary& session, Table& table);
void AddSubgraphColumns(const Cost& runs, Table& table);
// Only the times, for a row below that of its session.
void AddRunTimeColumns(const Cost& runs, Table& table);
void AddCoreTypeColumns(const CoreTypeLatency& latency, Table& table);
void AddCalculatorColumns(const PacketRow& packets, Table& table);

// Numbers and names, unknown for a null. Of the views for people only text has
// them: the others say where a row belongs in a title, or in their own words.
void AddSessionName(const SessionDef* session, Table& table);
void AddSubgraphName(const SubgraphDef* subgraph, Table& table);

// For the columns of page faults and of time on and off the core. Each source
// fills only some of them.
void HideUnknownUse(Table& table);
void HideUse(Table& table);

// Whose the page faults were. Empty if that is unknown.
Table PageFaultTable(const PageFaults& faults);

// The first `rows` scopes, in those columns of the op table that suit them.
Table ScopeTable(const std::vector<ScopeSummary>& scopes,
                 size_t rows = SIZE_MAX, size_t name_width = SIZE_MAX);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_TEXT_COLUMNS_H_
