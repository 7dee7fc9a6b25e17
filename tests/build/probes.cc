// Each macro in a function of its own, for tests that read the machine code.

#include <ringtrace/ringtrace.h>

#include <cstdint>

// Stands for the host's own work.
#define WORK() __asm__ __volatile__("nop" ::: "memory")

extern "C" {

void ProbeRun(ringtrace::Subgraph subgraph) {
  RINGTRACE_RUN(run, subgraph);
  WORK();
}

void ProbeOp(ringtrace::Run run, ringtrace::Op op) {
  RINGTRACE_OP(run, op);
  WORK();
}

void ProbeStep(ringtrace::Run run, ringtrace::Op op) {
  RINGTRACE_STEP(run, op);
  WORK();
}

void ProbeScope(ringtrace::Name name) {
  RINGTRACE_SCOPE("literal");
  RINGTRACE_SCOPE(name);
  WORK();
}

void ProbeCounter(int64_t integer, double real) {
  RINGTRACE_COUNTER("integer", integer);
  RINGTRACE_COUNTER("real", real);
  WORK();
}

void ProbeInstant() {
  RINGTRACE_INSTANT("instant");
  WORK();
}

void ProbeTokens(ringtrace::Run run, ringtrace::Op op, ringtrace::Name name) {
  const ringtrace::Token scope = ringtrace::Begin(name);
  const ringtrace::Token token = ringtrace::Begin(run, op);
  WORK();
  ringtrace::End(token);
  ringtrace::End(scope);
}

#ifndef RINGTRACE_ENABLE
void ProbeDescription() {
  const ringtrace::Session session("session");
  const ringtrace::Subgraph subgraph = session.AddSubgraph("subgraph");
  const ringtrace::Token token = ringtrace::Begin(subgraph);
  ringtrace::End(ringtrace::Begin(token.run(), subgraph.AddOp("op")));
  WORK();
}

// What all the others must come to.
void ProbeNothing() { WORK(); }
#endif

}  // extern "C"
