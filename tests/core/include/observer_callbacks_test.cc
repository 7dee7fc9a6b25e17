#include "gtest/gtest.h"
#include "ringtrace/observers.h"
#include "tests/core/include/allocations.h"
#include "tests/core/include/seen_ops.h"
#include "tests/support/rig.h"

namespace ringtrace::test {
namespace {

TEST(Observers, AllocateNothingInCallbacks) {
  Rig rig;
  const ModelInfo model = {"net", {{"main", {{"Conv2D"}}}}};
  TracingObserver tracing(model);
  ExecTimeObserver timing(model);
  ObserverList list;
  list.Add(tracing);
  list.Add(timing);
  End(Begin(Name("the thread's first event")));
  const auto execute = [&] {
    list.OnSubgraphBegin(0, &list);
    list.OnJobBegin(0, 0, &list);
    list.OnJobEnd(0, 0, &list);
    list.OnSubgraphEnd(0, &list);
  };
  EXPECT_EQ(AllocationsIn(execute), 0U);
  EXPECT_EQ(OpsOf(rig).size(), 1U);
}

}  // namespace
}  // namespace ringtrace::test
