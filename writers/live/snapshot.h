// The statistics as the rows of ringtrace::Snapshot.

#ifndef RINGTRACE_WRITERS_LIVE_SNAPSHOT_H_
#define RINGTRACE_WRITERS_LIVE_SNAPSHOT_H_

#include <vector>

#include "core/model/catalog.h"
#include "core/stats/statistics.h"
#include "ringtrace/snapshot.h"

namespace ringtrace::internal {

std::vector<SpanStatistics> SnapshotRows(const Catalog& catalog,
                                         const Statistics& statistics);

// Hands `row` to a visitor of the C API.
void VisitRow(const SpanStatistics& row,
              void (*visit)(void*, const ringtrace_span_statistics*),
              void* user);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_LIVE_SNAPSHOT_H_
