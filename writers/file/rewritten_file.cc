#include "writers/file/rewritten_file.h"

#include <algorithm>
#include <utility>

namespace ringtrace::internal {
namespace {

class RenderedReport final : public ReportWriter {
 public:
  RenderedReport(const WriterContext& context, std::vector<OutputFile*> files,
                 RenderReport render)
      : ReportWriter(context, std::move(files)), render_(render) {}

 private:
  absl::Status Write(OutputFile& file, bool final) override {
    return file.Replace(render_(context_, final));
  }

  RenderReport render_;
};

}  // namespace

void ReportWriter::OnCheckpoint(Checkpoint checkpoint) {
  // The first tick comes at the start, so that the file can be read, and the
  // second gives a job that is killed early something to say.
  constexpr int kEarlyWrites = 2;
  if (checkpoint == Checkpoint::kTick && writes_ == kEarlyWrites) return;
  writes_ = std::min(writes_ + 1, kEarlyWrites);
  const bool final = checkpoint == Checkpoint::kFinal;
  for (OutputFile* file : files_) {
    if (file->is_stream() && !final) continue;
    const absl::Status status = Write(*file, final);
    if (!status.ok())
      context_.problems.Mention(WriteFailure(file->path(), status));
  }
}

std::unique_ptr<Sink> MakeReport(const WriterContext& context,
                                 const std::vector<absl::string_view>& suffixes,
                                 RenderReport render) {
  std::vector<OutputFile*> files;
  for (const absl::string_view suffix : suffixes) {
    if (OutputFile* file = context.files.Open(suffix)) files.push_back(file);
  }
  if (files.empty()) return nullptr;
  return std::make_unique<RenderedReport>(context, std::move(files), render);
}

}  // namespace ringtrace::internal
