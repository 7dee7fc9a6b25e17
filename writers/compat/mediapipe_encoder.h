// The bytes of one GraphProfile after another.

#ifndef RINGTRACE_WRITERS_COMPAT_MEDIAPIPE_ENCODER_H_
#define RINGTRACE_WRITERS_COMPAT_MEDIAPIPE_ENCODER_H_

#include <cstddef>
#include <string>
#include <utility>

#include "core/record/hash_map.h"
#include "core/stats/packets/figures.h"
#include "core/stats/packets/trace_builder.h"
#include "core/stats/packets/tracker.h"

namespace ringtrace::internal {

class MediaPipeEncoder {
 public:
  MediaPipeEncoder(const PacketTracker& tracker,
                   const PacketTraceBuilder& builder)
      : tracker_(tracker), builder_(builder) {}

  // `trace`, the histograms since the last call, and the nodes that the file
  // does not have yet.
  std::string Encode(const GraphTrace& trace, bool begins_file);

 private:
  std::string EncodeTrace(const GraphTrace& trace) const;
  std::string EncodeConfig() const;
  std::string EncodeProfile(const PacketNodeFigures& node);
  std::string EncodeHistogram(const PacketTimes& times);

  const PacketTracker& tracker_;
  const PacketTraceBuilder& builder_;
  size_t nodes_in_file_ = 0;
  // Each histogram as it was at the last call.
  HashMap<const PacketTimes*, PacketTimes> written_;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_COMPAT_MEDIAPIPE_ENCODER_H_
