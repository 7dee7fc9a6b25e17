// P.chrome.json and P.table.md in the newest dialect of ONE. Its third file,
// P.json, is in writers/report/snpe.cc.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/model/printed.h"
#include "core/record/hash_map.h"
#include "core/stats/by_slot.h"
#include "core/stats/runs/open_runs.h"
#include "core/stats/summary.h"
#include "writers/file/output_set.h"
#include "writers/formats.h"
#include "writers/text/escape.h"
#include "writers/text/faults.h"
#include "writers/text/op_text.h"
#include "writers/text/run_tables.h"
#include "writers/writer.h"

namespace ringtrace::internal {
namespace {

// ONE cuts each reading of the clock to whole microseconds, then subtracts.
int64_t OneBeginUs(const LoggedSpan& span) { return span.begin_ns / 1000; }
int64_t OneEndUs(const LoggedSpan& span) {
  return (span.begin_ns + span.duration_ns) / 1000;
}
int64_t OneLatencyUs(const LoggedSpan& span) {
  return OneEndUs(span) - OneBeginUs(span);
}

std::string OneOpLabel(const OpDef& op) {
  return absl::StrCat("@", op.index, " ", op.name);
}

// A file that grows by whole runs, up to RINGTRACE_PART_MB. A run comes before
// its ops there, so they wait for its end. OpenRuns would not do for that: it
// has no warm-ups.
class OneRunsWriter : public Sink {
 public:
  void OnSpan(const SpanEvent& span) final;
  void OnCheckpoint(Checkpoint checkpoint) final;

 protected:
  OneRunsWriter(const WriterContext& context, OutputFile& file,
                absl::string_view start)
      : context_(context), file_(file), text_(start) {}

  const WriterContext context_;
  uint64_t omitted_runs_ = 0;  // At the limit on size.

 private:
  static constexpr size_t kBufferBytes = size_t{256} * 1024;
  static constexpr uint64_t kTrailerBytes = 4096;

  // `ops` are by start.
  virtual void AddRun(const RunInfo& run, const LoggedSpan& span,
                      const std::vector<LoggedSpan>& ops, std::string& out) = 0;
  // An op that came after its run, or found no room to wait.
  virtual void AddLoneOp(const RunInfo& run, const LoggedSpan& op,
                         std::string& out) = 0;
  // It is ONE's own unless something is missing from the file.
  virtual std::string Trailer(bool final) const = 0;

  void TakeOp(const SpanEvent& span);
  void TakeRun(const SpanEvent& span);
  // Takes back what `text_` has from `start` on, if the file has no room.
  void KeepIfItFits(size_t start);
  void Write(bool final);

  OutputFile& file_;
  std::string text_;
  HashMap<uint64_t, std::vector<LoggedSpan>> waiting_;  // By the run's serial.
  size_t waiting_ops_ = 0;
  bool full_ = false;
  bool failed_ = false;
};

void OneRunsWriter::OnSpan(const SpanEvent& span) {
  if (failed_) return;
  if (span.kind == SpanKind::kOp) TakeOp(span);
  if (span.kind == SpanKind::kRun) TakeRun(span);
  if (text_.size() >= kBufferBytes) Write(false);
}

void OneRunsWriter::TakeOp(const SpanEvent& span) {
  if (full_ || span.ending != Ending::kEnded) return;
  if (!span.run->delivered && waiting_ops_ < OpenRuns::kMaxSpans) {
    std::vector<LoggedSpan>& ops = waiting_[span.run->serial];
    if (ops.size() < OpenRuns::kMaxOpsPerRun) {
      ops.emplace_back(span);
      ++waiting_ops_;
      return;
    }
  }
  const size_t start = text_.size();
  AddLoneOp(*span.run, LoggedSpan(span), text_);
  KeepIfItFits(start);
}

void OneRunsWriter::TakeRun(const SpanEvent& span) {
  std::vector<LoggedSpan> ops;
  if (auto entry = waiting_.extract(span.run->serial)) {
    ops = std::move(entry.mapped());
    waiting_ops_ -= ops.size();
  }
  // ONE has no mark for a time that is not true.
  if (span.ending != Ending::kEnded) return;
  if (!full_) {
    std::stable_sort(ops.begin(), ops.end(),
                     [](const LoggedSpan& a, const LoggedSpan& b) {
                       return a.begin_ns < b.begin_ns;
                     });
    const size_t start = text_.size();
    AddRun(*span.run, LoggedSpan(span), ops, text_);
    KeepIfItFits(start);
  }
  if (full_) ++omitted_runs_;
}

void OneRunsWriter::KeepIfItFits(size_t start) {
  const auto limit_mb = static_cast<uint64_t>(context_.config.part_mb);
  if (file_.size() + text_.size() + kTrailerBytes <= limit_mb << 20) return;
  text_.resize(start);
  full_ = true;
  // A conversion writes in a temporary folder.
  const std::string name = file_.path().substr(file_.path().rfind('/') + 1);
  Say(absl::StrCat(name, " has reached ", limit_mb,
                   " MB and takes no more runs (RINGTRACE_PART_MB); the "
                   "statistics cover everything"));
}

void OneRunsWriter::OnCheckpoint(Checkpoint checkpoint) {
  if (!failed_) Write(checkpoint == Checkpoint::kFinal);
}

void OneRunsWriter::Write(bool final) {
  // The last trailer goes as data, so that a stream gets it too.
  if (final) text_ += Trailer(true);
  const absl::Status status = file_.Append(text_, final ? "" : Trailer(false));
  if (status.ok()) return;
  failed_ = true;
  context_.problems.Report(WriteFailure(file_.path(), status));
}

// One event to a line, and every value a string.
class OneChromeWriter final : public OneRunsWriter {
 public:
  OneChromeWriter(const WriterContext& context, OutputFile& file)
      : OneRunsWriter(context, file, "{\n  \"traceEvents\": [\n") {}

 private:
  // What is the same in all events of one op, as JSON.
  struct OpText {
    std::string name;
    std::string tid_end;  // The backend and the closing quote.
    std::string shapes;   // Each before a comma.
  };

  // Likewise of a run and its ops.
  struct RunText {
    explicit RunText(const RunInfo& run)
        : name(absl::StrCat("#0 model $", run.subgraph->index, " subg")),
          place(absl::StrCat(R"(, "pid" : ")",
                             run.subgraph->session->process->slot,
                             R"(", "tid" : "$)", run.session, " sess, ", name)),
          args(absl::StrCat(R"("session" : ")", run.session,
                            R"(", "model" : "0", "subgraph" : ")",
                            run.subgraph->index, "\"} },\n")) {}

    std::string name;
    std::string place;  // Up to the end of the run's tid, which is left open.
    std::string args;   // To the end of the line.
  };

  static void AddEvent(const RunText& run, const OpText& what,
                       const LoggedSpan& span, bool begins, std::string& out) {
    absl::StrAppend(
        &out, R"(    { "name" : )", what.name, run.place, what.tid_end,
        R"(, "ph" : ")", begins ? "B" : "E", R"(", "ts" : ")",
        begins ? OneBeginUs(span) : OneEndUs(span), R"(", "args" : { )");
    if (begins) out += what.shapes;
    out += run.args;
  }

  void AddOp(const RunText& run, const LoggedSpan& span, std::string& out) {
    const OpDef& op = *span.op;
    OpText& text = ops_[op.slot];
    if (text.name.empty()) {
      text.name = JsonString(OneOpLabel(op));
      text.tid_end = ", " + JsonString(op.backend).substr(1);
      for (const auto& [key, value] : TimelineArgs(op)) {
        if (!absl::StartsWith(key, "input_shape_")) continue;
        absl::StrAppend(&text.shapes, "\"", key, "\" : \"", value, "\", ");
      }
    }
    AddEvent(run, text, span, true, out);
    AddEvent(run, text, span, false, out);
  }

  void AddRun(const RunInfo& run, const LoggedSpan& span,
              const std::vector<LoggedSpan>& ops, std::string& out) override {
    const RunText text(run);
    const OpText itself = {JsonString(text.name), "\"", ""};
    AddEvent(text, itself, span, true, out);
    for (const LoggedSpan& op : ops) AddOp(text, op, out);
    AddEvent(text, itself, span, false, out);
  }

  void AddLoneOp(const RunInfo& run, const LoggedSpan& op,
                 std::string& out) override {
    AddOp(RunText(run), op, out);
  }

  std::string Trailer(bool final) const override {
    std::string counts;
    for (const StatedFault& fault : StatedFaults(context_.trace.faults)) {
      if (fault.count == 0) continue;
      absl::StrAppend(&counts, ", \"", fault.key, "\" : ", fault.count);
    }
    if (omitted_runs_ > 0) {
      absl::StrAppend(&counts, R"(, "omitted_runs" : )", omitted_runs_);
    }
    if (final && counts.empty()) return "    { }\n  ]\n}\n";
    return absl::StrCat("    { }\n  ],\n", R"(  "otherData": { "complete" : )",
                        final ? "true" : "false", counts, " }\n}\n");
  }

  BySlot<OpText> ops_;
};

class OneTableWriter final : public OneRunsWriter {
 public:
  OneTableWriter(const WriterContext& context, OutputFile& file)
      : OneRunsWriter(context, file, "") {}

 private:
  static void EndRow(const LoggedSpan& span, std::string& out) {
    absl::StrAppend(&out, " | ", span.before.maxrss_kb, " | ",
                    span.after.maxrss_kb, " | ", span.before.minflt, " | ",
                    span.after.minflt, " | \n");
  }

  void AddRun(const RunInfo& run, const LoggedSpan& span,
              const std::vector<LoggedSpan>& ops, std::string& out) override {
    absl::StrAppend(&out, RunTableHead(run), "| ", OneLatencyUs(span));
    EndRow(span, out);
    absl::StrAppend(&out, kOpTableHead);
    for (const LoggedSpan& op : ops) {
      std::string& cells = first_cells_[op.op->slot];
      if (cells.empty()) {
        cells = absl::StrCat("| #0 model $", op.op->subgraph->index,
                             " subgraph ", MarkdownText(OneOpLabel(*op.op)),
                             " | ", MarkdownText(op.op->backend), " | ");
      }
      const Share share = ShareOf(OneLatencyUs(op), OneLatencyUs(span));
      absl::StrAppend(&out, cells, OneLatencyUs(op),
                      Printed(" | %.6f", share.value_or(0)));
      EndRow(op, out);
    }
    out += "\n";
  }

  void AddLoneOp(const RunInfo& /*run*/, const LoggedSpan& /*op*/,
                 std::string& /*out*/) override {
    ++omitted_ops_;
  }

  // One line that no script takes for a heading or a row.
  std::string Trailer(bool final) const override {
    std::string text = final ? "" : " The recording has not ended.";
    const auto add = [&text](absl::string_view what, uint64_t count) {
      if (count > 0) absl::StrAppend(&text, " ", what, ": ", count, ".");
    };
    add("Events dropped", context_.trace.faults[Fault::kDropped]);
    add("Ops left out of their run's table", omitted_ops_);
    add("Runs left out at the limit on size", omitted_runs_);
    return text.empty() ? text : absl::StrCat("Incomplete.", text, "\n");
  }

  BySlot<std::string> first_cells_;
  uint64_t omitted_ops_ = 0;
};

}  // namespace

std::unique_ptr<Sink> MakeOneChromeWriter(const WriterContext& context) {
  OutputFile* file = context.files.Open(".chrome.json");
  return file ? std::make_unique<OneChromeWriter>(context, *file) : nullptr;
}

std::unique_ptr<Sink> MakeOneTableWriter(const WriterContext& context) {
  OutputFile* file = context.files.Open(".table.md");
  return file ? std::make_unique<OneTableWriter>(context, *file) : nullptr;
}

}  // namespace ringtrace::internal
