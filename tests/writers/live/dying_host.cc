// Runs a model on two threads, one by macros and one by tokens as an adapter
// would, and ends inside an op of each.
//
//   dying_host RUNS segv|kill|exit|wait

#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>

#include "ringtrace/ringtrace.h"

namespace {

std::atomic<bool> in_last_op{false};

void RunByTokens(int runs) {
  const ringtrace::Session session("adapted");
  const ringtrace::Subgraph main = session.AddSubgraph("graph");
  const ringtrace::Op add = main.AddOp("Add");
  for (int i = 0; i < runs; ++i) {
    const ringtrace::Token run = ringtrace::Begin(main);
    ringtrace::End(ringtrace::Begin(run.run(), add));
    ringtrace::End(run);
  }
  ringtrace::Begin(ringtrace::Begin(main).run(), add);
  in_last_op = true;
  while (true) pause();
}

void Die(const std::string& how) {
  const rlimit no_core = {};
  setrlimit(RLIMIT_CORE, &no_core);
  if (how == "exit") std::exit(0);
  if (how == "wait") {
    std::puts("waiting");
    std::fflush(stdout);
    while (true) pause();
  }
  std::signal(SIGSEGV, SIG_DFL);  // A sanitizer has a handler.
  std::raise(how == "segv" ? SIGSEGV : SIGKILL);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const int runs = std::atoi(argv[1]);
  const ringtrace::Session session("net");
  const ringtrace::Subgraph main = session.AddSubgraph("main");
  const ringtrace::Subgraph body = session.AddSubgraph("body");
  const ringtrace::Op loop = main.AddOp("While");
  const ringtrace::Op mul = body.AddOp("Mul");
  RINGTRACE_INSTANT("start");
  std::thread(RunByTokens, runs).detach();
  while (!in_last_op) std::this_thread::yield();

  for (int i = 0; i <= runs; ++i) {
    RINGTRACE_RUN(run, main);
    RINGTRACE_STEP(run, loop);
    // The last run is so long that its begin may be gone from the ring.
    for (int pass = 0; pass < (i == runs ? runs : 2); ++pass) {
      RINGTRACE_RUN(inner, body);
      RINGTRACE_OP(inner, mul);
    }
    if (i < runs) continue;
    ringtrace::Flush();
    // The flusher gets no chance to see these.
    RINGTRACE_RUN(inner, body);
    RINGTRACE_OP(inner, body.AddOp("Fatal"));
    Die(argv[2]);
  }
}
