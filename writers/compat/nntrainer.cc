// P.profile.txt: nntrainer's report. Its events come after a table that is
// known only at the end, so all but the first of them wait in a nameless file.

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/stats/memory/summary.h"
#include "core/system/guarded_fd.h"
#include "ringtrace/internal/nntrainer_report.h"
#include "writers/file/rewritten_file.h"
#include "writers/formats.h"
#include "writers/text/caveats.h"
#include "writers/text/faults.h"

namespace ringtrace::internal {
namespace {

// Keeps `text` on its line, and keeps it from acting on a terminal.
std::string WithoutControls(absl::string_view text) {
  std::string plain;
  plain.reserve(text.size());
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte >= ' ' && byte != 0x7f) {
      plain += c;
    } else {
      absl::StrAppend(&plain, "\\x", absl::Hex(byte, absl::kZeroPad2));
    }
  }
  return plain;
}

class NntrainerWriter final : public ReportWriter {
 public:
  NntrainerWriter(const WriterContext& context, OutputFile& file)
      : ReportWriter(context, {&file}),
        path_(file.path()),
        max_rows_(static_cast<uint64_t>(context.config.part_mb) *
                  static_cast<uint64_t>(context.config.max_parts) *
                  ((1 << 20) / nntrainer_report::kRowBytes)) {}

  void OnMemory(const MemoryEvent& memory) override {
    if (++events_ > max_rows_ || spool_failed_) return;
    (first_.size() < kBatchRows ? first_ : latest_)
        .push_back({memory.size, memory.total, memory.lifetime_ns,
                    memory.name->slot, static_cast<uint32_t>(memory.type)});
    if (latest_.size() == kBatchRows) Spool();
  }

 private:
  static constexpr size_t kBatchRows = 8192;

  struct Row {
    uint64_t size;
    uint64_t total;
    int64_t lifetime_ns;
    uint32_t name;  // Its slot.
    uint32_t type;
  };
  static constexpr size_t kBatchBytes = kBatchRows * sizeof(Row);

  void Spool() {
    if (batches_ == 0) {
      // The lock on the output makes this name ours.
      const std::string path = path_ + ".ringtrace-rows";
      unlink(path.c_str());
      spool_ = GuardedFd::Open(path, O_RDWR | O_CREAT | O_EXCL);
      if (spool_.Get() < 0) return FailSpool(-1);
      unlink(path.c_str());
    }
    const ssize_t written = pwrite(spool_.Get(), latest_.data(), kBatchBytes,
                                   static_cast<off_t>(batches_ * kBatchBytes));
    if (written != static_cast<ssize_t>(kBatchBytes)) return FailSpool(written);
    ++batches_;
    latest_.clear();
  }

  // `result` is that of the system call.
  void FailSpool(ssize_t result) {
    const int error = result < 0 ? errno : ENOSPC;
    spool_failed_ = true;
    context_.problems.Report(
        absl::StrCat("cannot keep all the events of ", path_, ": ",
                     std::generic_category().message(error)));
  }

  // A refresh leaves out the spool, so that its cost does not grow.
  absl::Status Write(OutputFile& file, bool final) override {
    std::string text;
    AddHead(text);
    uint64_t shown = AddRows(first_, text);
    if (batches_ == 0 || !final) {
      if (batches_ == 0) shown += AddRows(latest_, text);
      AddFoot(shown, final, text);
      return file.Replace(text);
    }
    absl::Status status = file.Replace(text);
    text.clear();
    std::vector<Row> batch(kBatchRows);
    uint64_t done = 0;
    for (; done < batches_ && status.ok(); ++done) {
      const ssize_t got = pread(spool_.Get(), batch.data(), kBatchBytes,
                                static_cast<off_t>(done * kBatchBytes));
      if (got != static_cast<ssize_t>(kBatchBytes)) {
        FailSpool(got);
        break;
      }
      shown += AddRows(batch, text);
      status = file.Append(text);
    }
    if (!status.ok()) return status;
    if (done == batches_) shown += AddRows(latest_, text);
    AddFoot(shown, final, text);
    return file.Append(text);
  }

  void AddHead(std::string& out) const {
    const Trace& trace = context_.trace;
    std::vector<nntrainer_report::TimeRow> rows;
    const auto add = [&](const auto& def, auto name_of) {
      const SpanStats* stats = context_.statistics.Of(def);
      if (stats == nullptr) return;
      const Histogram& times = stats->durations;
      rows.push_back({WithoutControls(name_of(def)),
                      static_cast<int64_t>(times.count()), times.min() / 1000,
                      times.max() / 1000, times.sum() / 1000});
    };
    const auto path = [](const auto& def) { return PathOf(def); };
    for (const SubgraphDef& def : trace.catalog.subgraphs()) add(def, path);
    for (const OpDef& def : trace.catalog.ops()) add(def, path);
    for (const NameDef& def : trace.catalog.names()) {
      add(def, [](const NameDef& name) { return name.text; });
    }
    // nntrainer lists the key that was registered last at the top.
    std::reverse(rows.begin(), rows.end());

    int64_t begin_ns = trace.now_ns;
    for (const ProcessDef& process : trace.catalog.processes()) {
      begin_ns = std::clamp<int64_t>(process.start.ns, 0, begin_ns);
    }
    // An input file may have brought warm-ups of its own.
    int64_t warmups = context_.config.warmup;
    for (const SessionDef& session : trace.catalog.sessions()) {
      if (const SessionStats* stats = context_.statistics.Of(session);
          stats && !session.pooled) {
        warmups = std::max(warmups, static_cast<int64_t>(stats->warmups));
      }
    }
    nntrainer_report::AddHead(warmups, (trace.now_ns - begin_ns) / 1000, rows,
                              out);
  }

  size_t AddRows(const std::vector<Row>& rows, std::string& out) const {
    for (const Row& row : rows) {
      const auto type = static_cast<MemoryEvent::Type>(row.type);
      const std::string info =
          WithoutControls(context_.trace.catalog.names()[row.name].text);
      if (type == MemoryEvent::Type::kAnnotate) {
        absl::StrAppend(&out, info, "\n");
        continue;
      }
      nntrainer_report::AddRow(
          {type == MemoryEvent::Type::kFree, row.size, row.total, info,
           row.lifetime_ns / 1000, "", false},
          out);
    }
    return rows.size();
  }

  void AddFoot(uint64_t shown, bool final, std::string& out) const {
    const MemorySummary summary = context_.analysis.memory().Summarize();
    nntrainer_report::AddFoot(summary.event_max, summary.event_mean, out);
    const auto note = [&](const auto&... parts) {
      absl::StrAppend(&out, "ringtrace: ", parts..., "\n");
    };
    if (!final) note("the recording was still going on");
    if (summary.approximate) note("the memory figures are approximate");
    const std::string lacks = TimelineCaveat(context_.trace.catalog);
    if (!lacks.empty()) note(lacks);
    if (shown < events_) {
      note("the table has the first ", shown, " of ", events_, " events",
           !final          ? " until the recording stops"
           : spool_failed_ ? ""
                           : " (raise RINGTRACE_MAX_PARTS)");
    }
    for (const StatedFault& fault : StatedFaults(context_.trace.faults)) {
      if (fault.count > 0) note(fault.meaning, ": ", fault.count);
    }
  }

  const std::string path_;
  const uint64_t max_rows_;  // As many bytes as the timeline may have.
  uint64_t events_ = 0;
  // The events, in order: `first_`, `batches_` in the spool, and `latest_`.
  std::vector<Row> first_;
  GuardedFd spool_;
  uint64_t batches_ = 0;
  bool spool_failed_ = false;
  std::vector<Row> latest_;
};

}  // namespace

std::unique_ptr<Sink> MakeNntrainerWriter(const WriterContext& context) {
  OutputFile* file = context.files.Open(".profile.txt");
  return file ? std::make_unique<NntrainerWriter>(context, *file) : nullptr;
}

}  // namespace ringtrace::internal
