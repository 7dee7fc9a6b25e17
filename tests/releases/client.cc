// A program as it was written for 0.1.0. The tests build it with that release's
// headers, and run it with today's library. With an argument, it is killed at
// its end, which leaves a black box.

#include <ringtrace/adapters/tflite.h>
#include <ringtrace/listener.h>
#include <ringtrace/ringtrace.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <thread>
#include <vector>

#include "tests/core/include/tflite_mock.h"

namespace {

void Work(int us) {
  std::this_thread::sleep_for(std::chrono::microseconds(us));
}

void RunAdapter() {
  using ringtrace::test::Type;
  ringtrace::TfLiteProfiler<ringtrace::test::LiteBase<Type>> lite("lite");
  const uint32_t run = lite.BeginEvent("Invoke", Type::DEFAULT, 0, 0);
  lite.EndEvent(lite.BeginEvent("PAD", Type::OPERATOR_INVOKE_EVENT, 4, 0));
  Work(100);
  lite.AddEvent("Clamp", Type::DELEGATE_PROFILED_OPERATOR_INVOKE_EVENT, 50, 0,
                0);
  lite.EndEvent(run);
}

int Client(bool die) {
  std::atomic<int> heard{0};
  const ringtrace::Listener listener =
      ringtrace::Subscribe([&heard](const ringtrace::Event& event) {
        if (event.kind == ringtrace::Event::kOp && event.name == "Conv2D")
          ++heard;
      });
  const ringtrace::Session session("net");
  const ringtrace::Subgraph main = session.AddSubgraph("main");
  ringtrace::OpInfo info;
  info.backend = "npu";
  info.input_shapes = {{1, 8, 8, 3}, {}};
  const ringtrace::Op conv = main.AddOp("Conv2D", info);
  const ringtrace::Op relu = main.AddOp("Relu");
  for (int i = 0; i < 3; ++i) {
    RINGTRACE_SCOPE("frame");
    RINGTRACE_COUNTER("frames", i);
    RINGTRACE_RUN(run, main);
    RINGTRACE_STEP(run, conv);
    Work(300);
    RINGTRACE_OP(run, relu);
    Work(100);
  }
  const ringtrace::Token request = ringtrace::Begin(main);
  ringtrace::End(ringtrace::Begin(request.run(), relu));
  const ringtrace::Token op = ringtrace::Begin(request.run(), conv);
  std::thread([op] { ringtrace::End(op); }).join();
  ringtrace::End(request);
  RunAdapter();

  std::vector<ringtrace::SpanStatistics> rows;
  ringtrace::Snapshot(rows);
  ringtrace::Unsubscribe(listener);
  for (const ringtrace::SpanStatistics& row : rows) {
    if (row.backend != "npu") continue;
    std::printf("%s: %d calls, %d heard\n", row.name.c_str(),
                static_cast<int>(row.count), heard.load());
  }
  if (die && ringtrace::Flush().ok) std::raise(SIGKILL);
  return 0;
}

}  // namespace

#ifdef PLUGIN
int OldClient() { return Client(false); }
#elif defined(WITH_PLUGIN)
int OldClient();
int main() { return OldClient() + Client(false); }
#else
int main(int argc, char** /*argv*/) { return Client(argc > 1); }
#endif
