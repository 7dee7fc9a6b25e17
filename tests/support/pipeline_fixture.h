// Packet events, made by hand and sent to the writers.

#ifndef RINGTRACE_TESTS_SUPPORT_PIPELINE_FIXTURE_H_
#define RINGTRACE_TESTS_SUPPORT_PIPELINE_FIXTURE_H_

#include <algorithm>
#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"
#include "core/model/packet_event.h"
#include "ringtrace/packets.h"
#include "tests/support/child_process.h"
#include "tests/writers/writer_fixture.h"

namespace ringtrace::internal {

// Runs a shell command, in which $0 is the folder of the tests and $1 is
// `file`.
inline test::Finished RunPacketTool(const std::string& line,
                                    const std::string& file) {
  test::Command command({"sh", "-c", line, TESTS_FOLDER, file});
  command.native = true;
  return test::RunChild(command);
}

// Times are microseconds.
class PacketPipeline : public WriterFixture {
 protected:
  PacketPipeline() { config_.formats = {"chrome", "markdown", "mediapipe"}; }

  PacketEvent Event(int64_t us, const char* node, int64_t timestamp,
                    const char* stream = nullptr, bool finish = false,
                    PacketType type = PacketType::kProcess) {
    PacketEvent event = {{us * 1000, &thread}};
    event.type = BuiltinPacketType(static_cast<uint32_t>(type));
    event.node = node ? trace.catalog.AddName(node) : nullptr;
    event.stream = stream ? trace.catalog.AddName(stream) : nullptr;
    event.input_timestamp = timestamp;
    if (stream) event.packet_timestamp = timestamp;
    event.finish = finish;
    return event;
  }
  void Send(const PacketEvent& event) {
    trace.now_ns = std::max(trace.now_ns, event.ns);
    Out().OnPacket(event);
  }
  void Reads(int64_t us, const char* node, int64_t timestamp,
             const char* stream = nullptr) {
    Send(Event(us, node, timestamp, stream));
  }
  void Sends(int64_t us, const char* node, int64_t timestamp,
             const char* stream = nullptr) {
    Send(Event(us, node, timestamp, stream, true));
  }
  // A source, then `net` for `work` after a wait of 10, then `post` for 20.
  void Frame(int64_t us, int64_t timestamp, int64_t work) {
    Sends(us, nullptr, timestamp, "frames");
    Reads(us + 10, "net", timestamp, "frames");
    Sends(us + 10 + work, "net", timestamp, "boxes");
    Reads(us + 15 + work, "post", timestamp, "boxes");
    Sends(us + 35 + work, "post", timestamp);
  }
  std::string Cell(const char* node, const char* column) const {
    return Report().Table("Packets").Cell(node, column);
  }
  std::string ProfilePath(int index) const {
    return dir_.Path(absl::StrCat("p.mediapipe_", index, ".binarypb"));
  }
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TESTS_SUPPORT_PIPELINE_FIXTURE_H_
