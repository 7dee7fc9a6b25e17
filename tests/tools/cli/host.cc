// Records three runs. With an argument it then waits inside a fourth, until its
// standard input ends. Its exit status is 7.

#include <ringtrace/ringtrace.h>

#include <cstdio>

int main(int argc, char** /*argv*/) {
  ringtrace::Session session("net");
  const ringtrace::Subgraph graph = session.AddSubgraph("main");
  const ringtrace::Op conv = graph.AddOp("Conv2D");
  for (int i = 0; i < 3; ++i) {
    RINGTRACE_RUN(run, graph);
    RINGTRACE_OP(run, conv);
  }
  if (argc > 1) {
    RINGTRACE_RUN(run, graph);
    RINGTRACE_OP(run, conv);
    ringtrace::Flush();
    std::puts("waiting");
    static_cast<void>(std::fflush(stdout));
    while (std::getchar() != EOF) {
    }
  }
  return 7;
}
