#include <cstddef>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "ringtrace/c.h"
#include "ringtrace/ringtrace.h"
#include "tests/support/child_process.h"
#include "tests/support/read_json.h"
#include "tests/support/rig.h"
#include "tests/support/temp_dir.h"

namespace ringtrace::test {
namespace {

TEST(CApi, RecordsFromAC11Program) {
  const TempDir dir;
  const Finished user = RunChild(Command({C_USER_PATH, dir.Path("p")}));
  ASSERT_EQ(user.status, 0) << user;
  const Json events = ReadJson(dir.Path("p.chrome.json"))["traceEvents"];
  const Json conv = events.Where("name", "$6 Conv2D").at(0);
  EXPECT_EQ(conv["dur"].number, 42);
  EXPECT_EQ(conv["args"]["backend"].text, "npu");
  EXPECT_EQ(conv["args"]["input_shape_0"].text, "shape(1 224 3)");
  for (const char* name : {"main", "$7 Relu", "queue", "load"}) {
    EXPECT_EQ(events.Where("name", name).size(), 1U) << name;
  }
  EXPECT_EQ(events.Where("name", "frame").size(), 2U);
  const Json table = ReadJson(dir.Path("p.exec_time.json"));
  EXPECT_EQ(table["npu"]["Conv2D"]["0"].items.at(0).items.at(1).integer, 50);
}

// The last field of each struct in the first release, and where it ends on 64
// and on 32 bits. That is also the size that such a program passes, so a new
// field must not begin before it.
#define EXPECT_END(type, field, wide, narrow)                    \
  EXPECT_EQ(offsetof(type, field) + sizeof(type::field),         \
            sizeof(void*) == 8 ? size_t{wide} : size_t{narrow}); \
  EXPECT_EQ((offsetof(type, field) + sizeof(type::field)) % alignof(type), 0U)

TEST(CApi, StructsKeepTheirLayoutAndEndWithoutPadding) {
  EXPECT_END(ringtrace_op_info, io_bytes, 80, 56);
  EXPECT_END(ringtrace_result, message, 2072, 2064);
  EXPECT_END(ringtrace_span_statistics, max_us, 160, 112);
  EXPECT_END(ringtrace_event, live_bytes, 120, 88);
  EXPECT_END(ringtrace_listener_info, name_count, 56, 28);
  // And today.
  EXPECT_END(ringtrace_op_info, flops, 136, 88);
  EXPECT_END(ringtrace_span_statistics, items, 240, 160);
  EXPECT_END(ringtrace_event, items, 144, 104);
}

TEST(CApi, ReadsAStructOfAnOlderOrANewerRelease) {
  Rig rig;
  const ringtrace_session session = ringtrace_session_create("net", 3);
  const ringtrace_subgraph graph = ringtrace_subgraph_add(session, "main", 4);
  struct {
    ringtrace_op_info info;
    uint64_t later;
  } newer = {{}, UINT64_MAX};
  newer.info.backend = {"npu", 3};
  newer.info.io_bytes = 7;
  const ringtrace_token run = ringtrace_begin_run(graph);
  for (const size_t size :
       {offsetof(ringtrace_op_info, io_bytes), sizeof(newer)}) {
    newer.info.size = size;
    ringtrace_end(
        ringtrace_begin_op(run, ringtrace_op_add(graph, "op", 2, &newer.info)));
  }
  ringtrace_end(run);
  EXPECT_EQ(rig.Span("op", 0).op->backend, "npu");
  EXPECT_EQ(rig.Span("op", 0).op->io_bytes, 0U);
  EXPECT_EQ(rig.Span("op", 1).op->io_bytes, 7U);
  ringtrace_session_destroy(session);
}

TEST(CApi, WritesAResultOnlyWithinBothSizes) {
  struct {
    ringtrace_result result;
    uint64_t later;
  } newer = {{offsetof(ringtrace_result, message), 1, 0, "mine"}, 7};
  EXPECT_EQ(ringtrace_exec_time_load(nullptr, "p", 1, &newer.result), 0);
  EXPECT_EQ(newer.result.ok, 0);
  EXPECT_STREQ(newer.result.message, "mine");
  newer.result.size = sizeof(newer);
  ringtrace_exec_time_load(nullptr, "p", 1, &newer.result);
  EXPECT_STREQ(newer.result.message, "there is no table");
  EXPECT_EQ(newer.later, 7U);
}

TEST(IsRecorded, IsFalseOfWhatIsPausedDroppedOrOver) {
  const Session session("net");
  const Subgraph graph = session.AddSubgraph("main");
  Rig rig(InjectedSettings(/*ring_slots=*/256));
  EXPECT_FALSE(IsRecorded(ringtrace::Run()));
  EXPECT_FALSE(IsRecorded(Token()));
  {
    RINGTRACE_RUN(run, graph);
    Pause();
    EXPECT_TRUE(IsRecorded(run));
  }
  {
    RINGTRACE_RUN(paused, graph);
    EXPECT_TRUE(IsRecording());
    Resume();
    EXPECT_FALSE(IsRecorded(paused));
  }
  const Token scope = Begin(Name("scope"));
  for (int i = 0; i < 256; ++i) RINGTRACE_INSTANT("fills the ring");
  const Token dropped = Begin(graph);
  EXPECT_FALSE(IsRecorded(dropped));
  End(dropped);
  EXPECT_TRUE(IsRecorded(scope));
  rig.Finish();
  EXPECT_FALSE(IsRecorded(scope));
  EXPECT_FALSE(IsRecording());
}

}  // namespace
}  // namespace ringtrace::test
