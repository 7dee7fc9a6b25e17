// What each macro costs the recording thread, beside the floor and the peers
// that can share this process.
//
//   bench_span_cost mean|tail [NAME...]

#include <atomic>
#include <cstdint>
#include <vector>

#include "bench/bursts.h"
#include "bench/peers/in_process.h"
#include "bench/recording.h"
#include "ringtrace/packets.h"

namespace ringtrace::bench {
namespace {

std::atomic<uint64_t> spans_recorded;

// `body` takes a run and an op, and records so many spans.
template <typename Body>
Subject Macro(const char* name, const Network& network, uint64_t spans,
              Body body) {
  const auto record = [&network, spans, body](Burst& burst) {
    RINGTRACE_RUN(run, network.main);
    burst.Time([body, run, op = network.ops[0]] { body(run, op); });
    spans_recorded += 1 + spans * static_cast<uint64_t>(burst.calls());
  };
  return {name, record, [] { Require(Flush()); }};
}

std::vector<Subject> Subjects(const Network& network) {
  const Name node("node");
  const Name stream("stream");
  return {
      Macro("scope", network, 1, [](Run, Op) { RINGTRACE_SCOPE("scope"); }),
      Macro("op", network, 1, [](Run run, Op op) { RINGTRACE_OP(run, op); }),
      Macro("step", network, 1,
            [](Run run, Op op) { RINGTRACE_STEP(run, op); }),
      Macro("token", network, 1, [](Run run, Op op) { End(Begin(run, op)); }),
      Macro("c_token", network, 1,
            [](Run run, Op op) {
              ringtrace_end(ringtrace_begin_op(internal::Raw::Of(run),
                                               internal::Raw::Of(op)));
            }),
      Macro("alloc", network, 0,
            [](Run, Op) {
              const char block = 0;
              RINGTRACE_ALLOC(&block, 64, "block");
              RINGTRACE_FREE(&block);
            }),
      Macro("packet", network, 0,
            [node, stream](Run, Op) {
              static thread_local int64_t timestamp;
              ++timestamp;
              RINGTRACE_PACKET(
                  Packet(PacketType::kPacketQueued, node, timestamp)
                      .Stream(stream, timestamp));
            }),
      QueuePeer(),
      MutexPeer()};
}

}  // namespace
}  // namespace ringtrace::bench

int main(int argc, char** argv) {
  namespace bench = ringtrace::bench;
  const bench::Network network(1);
  ringtrace::Options options;
  options.formats = "none";
  bench::Require(ringtrace::Start(options));
  bench::MeasureBursts(bench::Subjects(network), argc, argv);
  bench::RequireSpans(bench::spans_recorded);
  bench::Require(ringtrace::Stop());
}
