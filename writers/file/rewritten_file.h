// A format that is written whole from the statistics, again and again.

#ifndef RINGTRACE_WRITERS_FILE_REWRITTEN_FILE_H_
#define RINGTRACE_WRITERS_FILE_REWRITTEN_FILE_H_

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "writers/file/output_set.h"
#include "writers/writer.h"

namespace ringtrace::internal {

// Rewrites its files at the first two checkpoints, at each refresh and at the
// end; a stream gets only the last.
class ReportWriter : public Sink {
 public:
  void OnCheckpoint(Checkpoint checkpoint) final;

 protected:
  ReportWriter(const WriterContext& context, std::vector<OutputFile*> files)
      : context_(context), files_(std::move(files)) {}

  const WriterContext context_;

 private:
  // `final` is false while the trace goes on, and the text must say so.
  virtual absl::Status Write(OutputFile& file, bool final) = 0;

  std::vector<OutputFile*> files_;
  int writes_ = 0;
};

using RenderReport = std::string (*)(const WriterContext& context, bool final);

// For a report that needs no events. Opens a file for each suffix; null if none
// opens.
std::unique_ptr<Sink> MakeReport(const WriterContext& context,
                                 const std::vector<absl::string_view>& suffixes,
                                 RenderReport render);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_FILE_REWRITTEN_FILE_H_
