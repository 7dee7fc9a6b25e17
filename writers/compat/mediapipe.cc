// P.mediapipe_0.binarypb and so on: MediaPipe's rotating GraphProfile files.
// Intervals follow the time of events, so a capture converts to the same bytes.

#include <unistd.h>

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "writers/compat/mediapipe_encoder.h"
#include "writers/file/output_set.h"
#include "writers/formats.h"
#include "writers/writer.h"

namespace ringtrace::internal {
namespace {

std::string MediaPipeSuffix(int64_t index) {
  return absl::StrCat(".mediapipe_", index, ".binarypb");
}

class MediaPipeWriter final : public Sink {
 public:
  MediaPipeWriter(const WriterContext& context, OutputFile& first)
      : context_(context),
        config_(context.analysis.packets().config()),
        builder_(static_cast<size_t>(config_.trace_log_capacity)),
        encoder_(context.analysis.packets(), builder_),
        first_(first) {}

  void OnPacket(const PacketEvent& packet) override;
  void OnCheckpoint(Checkpoint checkpoint) override;

 private:
  static constexpr int64_t kNever = INT64_MAX;

  std::string PathOf(int64_t index) const {
    return context_.files.prefix() + MediaPipeSuffix(index);
  }
  // Writes the intervals that are due by `now_ns` and not empty.
  void Advance(int64_t now_ns);
  // Writes all events before `end_ns`, also those that came late.
  void Write(int64_t end_ns);
  absl::Status BeginFile(int64_t index);

  WriterContext context_;
  const ProfilerConfig& config_;
  PacketTraceBuilder builder_;
  MediaPipeEncoder encoder_;
  OutputFile& first_;  // It stays open, so its lock covers all.
  std::optional<OutputFile> later_;
  const ProcessDef* process_ = nullptr;
  int64_t due_ns_ = kNever;
  int64_t last_tick_ns_ = 0;
  int64_t writes_ = 0;
  bool begun_ = false;
  bool stopped_ = config_.trace_log_disabled;
};

void MediaPipeWriter::OnPacket(const PacketEvent& packet) {
  if (stopped_) return;
  if (process_ != packet.thread->process &&
      config_.trace_log_interval_usec > 0) {
    process_ = packet.thread->process;
    // Merged files come one after another, each with its own times.
    if (builder_.EarliestNs()) Write(kNever);
    due_ns_ = packet.ns + config_.trace_log_interval_usec * 1000;
    last_tick_ns_ = 0;
  }
  Advance(packet.ns);
  if (!builder_.Add(packet)) ++context_.trace.faults[Fault::kPacketLimit];
}

void MediaPipeWriter::OnCheckpoint(Checkpoint checkpoint) {
  if (stopped_) return;
  // A profile without events, so that a job killed early leaves one to read.
  if (!std::exchange(begun_, true) && process_ == nullptr &&
      !first_.is_stream()) {
    first_
        .Replace(MediaPipeEncoder(context_.analysis.packets(), builder_)
                     .Encode({}, true))
        .IgnoreError();
  }
  // Events of the last moments may be still to come, but none from before the
  // previous checkpoint.
  const int64_t now_ns = context_.trace.now_ns;
  if (now_ns != last_tick_ns_) Advance(std::exchange(last_tick_ns_, now_ns));
  if (checkpoint != Checkpoint::kFinal) return;
  Advance(now_ns);
  if (writes_ == 0 || builder_.EarliestNs()) Write(kNever);
}

void MediaPipeWriter::Advance(int64_t now_ns) {
  const int64_t interval_ns = config_.trace_log_interval_usec * 1000;
  const int64_t margin_ns = config_.trace_log_margin_usec * 1000;
  while (due_ns_ <= now_ns) {
    const int64_t idle_until_ns =
        std::min(now_ns, builder_.EarliestNs().value_or(now_ns) + margin_ns);
    if (idle_until_ns < due_ns_) {
      Write(due_ns_ - margin_ns);
      due_ns_ += interval_ns;
    } else {
      due_ns_ += ((idle_until_ns - due_ns_) / interval_ns + 1) * interval_ns;
    }
  }
}

void MediaPipeWriter::Write(int64_t end_ns) {
  const GraphTrace trace = config_.trace_log_instant_events
                               ? builder_.CreateLog(0, end_ns)
                               : builder_.CreateTrace(0, end_ns);
  builder_.ForgetBefore(end_ns);
  if (stopped_) return;
  const int64_t per_file = config_.trace_log_interval_count;
  const bool begins_file =
      writes_ == 0 || (writes_ % per_file == 0 && !first_.is_stream());
  absl::Status status;
  if (begins_file && !first_.is_stream()) {
    status = BeginFile(writes_ / per_file % config_.trace_log_count);
  }
  ++writes_;
  OutputFile& file = later_ ? *later_ : first_;
  std::string bytes = encoder_.Encode(trace, begins_file);
  if (status.ok()) {
    status = begins_file ? file.Replace(bytes) : file.Append(bytes);
  }
  if (status.ok()) return;
  stopped_ = true;
  context_.problems.Report(WriteFailure(file.path(), status));
}

absl::Status MediaPipeWriter::BeginFile(int64_t index) {
  later_.reset();
  // Those of an earlier recording would pass for a part of this one.
  for (int64_t i = 1; writes_ == 0 && unlink(PathOf(i).c_str()) == 0;) ++i;
  if (index == 0) return absl::OkStatus();
  const absl::Status status = later_.emplace(PathOf(index)).Open();
  return status.ok() ? later_->Clear() : status;
}

}  // namespace

std::unique_ptr<Sink> MakeMediaPipeWriter(const WriterContext& context) {
  OutputFile* file = context.files.Open(MediaPipeSuffix(0));
  return file ? std::make_unique<MediaPipeWriter>(context, *file) : nullptr;
}

}  // namespace ringtrace::internal
