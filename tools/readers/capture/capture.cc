// Reads P.rtrace through the assembler that a live process uses.

#include <optional>

#include "absl/strings/match.h"
#include "core/model/assembler.h"
#include "tools/readers/capture/decoder.h"
#include "tools/readers/formats.h"

namespace ringtrace::internal {

// Anywhere, since the first chunk may be damaged. No UTF-8 text has the marker.
bool LooksLikeCapture(absl::string_view head) {
  return absl::StrContains(head, capture::kMarker);
}

absl::Status ReadCapture(ReadContext& context) {
  const ReadOptions& options = context.options;
  std::optional<Assembler> assembler;
  CaptureDecoder decoder(
      [&](uint64_t warmup) -> RecordSink& {
        return assembler.emplace(context.trace, context.sink,
                                 options.warmup.value_or(warmup));
      },
      context.notes);
  Input& input = context.input;
  size_t left = 0;
  for (bool last = false; !last && !decoder.stopped();) {
    const absl::string_view bytes = input.Peek(left + 1);
    last =
        bytes.size() == left && (decoder.complete() || !input.status().ok() ||
                                 !options.follow || !options.follow());
    const size_t used = decoder.Feed(bytes, last);
    input.Skip(used);
    left = bytes.size() - used;
  }
  return decoder.Finish();
}

}  // namespace ringtrace::internal
