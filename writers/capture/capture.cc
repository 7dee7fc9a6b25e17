// P.rtrace: the records as they are, to be turned into other formats elsewhere.

#include <string>

#include "writers/capture/encoder.h"
#include "writers/capture/idle.h"
#include "writers/file/output_set.h"
#include "writers/formats.h"
#include "writers/writer.h"

namespace ringtrace::internal {
namespace {

class CaptureWriter final : public RecordSink {
 public:
  CaptureWriter(const WriterContext& context, OutputFile& file)
      : problems_(context.problems),
        file_(file),
        encoder_(static_cast<uint64_t>(context.config.warmup),
                 [this](std::string& chunk) { Write(chunk); }),
        idle_(encoder_),
        sink_(&encoder_) {
    // Beside other formats, it must keep every sweep that they are made from.
    if (context.config.formats.size() == 1) sink_ = &idle_;
  }

  void OnStart(const ProcessInfo& process) override { sink_->OnStart(process); }
  void OnDefinition(const Definition& definition) override {
    sink_->OnDefinition(definition);
  }
  void OnRecords(uint32_t ring, absl::Span<const Record> records) override {
    if (!failed_) sink_->OnRecords(ring, records);
  }
  void OnSweep(const Sweep& sweep) override { sink_->OnSweep(sweep); }
  void OnCheckpoint(Checkpoint checkpoint) override {
    sink_->OnCheckpoint(checkpoint);
  }

 private:
  void Write(std::string& chunk) {
    if (failed_) return;
    const absl::Status status = file_.Append(chunk);
    failed_ = !status.ok();
    if (failed_) problems_.Report(WriteFailure(file_.path(), status));
  }

  Problems& problems_;
  OutputFile& file_;
  CaptureEncoder encoder_;
  IdleFilter idle_;
  RecordSink* sink_;
  bool failed_ = false;
};

}  // namespace

std::unique_ptr<RecordSink> MakeCaptureWriter(const WriterContext& context) {
  OutputFile* file = context.files.Open(".rtrace");
  return file ? std::make_unique<CaptureWriter>(context, *file) : nullptr;
}

}  // namespace ringtrace::internal
