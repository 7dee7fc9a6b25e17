// P.exec_time.json: the table that was there, updated with this job's times.

#include <utility>

#include "writers/compat/exec_time_file.h"
#include "writers/file/rewritten_file.h"
#include "writers/formats.h"

namespace ringtrace::internal {
namespace {

class ExecTimeWriter final : public ReportWriter {
 public:
  ExecTimeWriter(const WriterContext& context, OutputFile& file, ExecTimes old)
      : ReportWriter(context, {&file}), old_(std::move(old)) {}

 private:
  absl::Status Write(OutputFile& file, bool /*final*/) override {
    // Always from the old table, so that a job counts once.
    ExecTimes times = old_;
    times.Update(context_.trace.catalog, context_.statistics);
    return WriteExecTimes(times, file);
  }

  const ExecTimes old_;
};

}  // namespace

std::unique_ptr<Sink> MakeExecTimeWriter(const WriterContext& context) {
  OutputFile* file = context.files.Open(".exec_time.json");
  if (file == nullptr) return nullptr;
  absl::StatusOr<ExecTimes> old = AdoptExecTimes(*file);
  if (!old.ok()) {
    context.problems.Report(old.status().message());
    return nullptr;
  }
  return std::make_unique<ExecTimeWriter>(context, *file, *std::move(old));
}

}  // namespace ringtrace::internal
