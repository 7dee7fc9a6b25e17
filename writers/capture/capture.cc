// P.rtrace: the records as they are, to be turned into other formats elsewhere.

#include <cstring>
#include <string>
#include <utility>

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
    if (context.config.may_shed) file.StopWaiting();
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
    const bool final = checkpoint == Checkpoint::kFinal;
    if (final) Check(file_.Drain());
    sink_->OnCheckpoint(checkpoint);
    if (final) Check(file_.Drain());
  }

 private:
  void Write(std::string& chunk) {
    if (failed_) return;
    capture::ChunkHeader header = {};
    std::memcpy(&header, chunk.data(), sizeof(header));
    // A reader can do without chunks of events, and says how many are missing.
    if (file_.backed_up() && header.type == capture::kEvents) {
      problems_.Mention(file_.path() +
                        " is not being read fast enough, and will lack events");
      chunk.clear();
    }
    Check(file_.Append(chunk));
  }

  void Check(const absl::Status& status) {
    if (status.ok() || std::exchange(failed_, true)) return;
    problems_.Report(WriteFailure(file_.path(), status));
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
