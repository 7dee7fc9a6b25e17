// Writes PREFIX.chrome.json with the spans that viewers find hard. Each name is
// "own<parent". Also writes PREFIX.html and several PREFIX-*.html, whose
// figures check_page.mjs knows.

#include <random>

#include "core/stats/runs/open_runs.h"
#include "tests/writers/scene.h"
#include "writers/live/outputs.h"

namespace ringtrace::internal {
namespace {

void PlayHardSpans(Scene& scene, Sink& out) {
  Catalog& catalog = scene.trace.catalog;
  const SubgraphDef* main = catalog.AddSubgraph(
      catalog.AddSession(scene.process, 0, "net"), 0, "main<");
  const SubgraphDef* body = catalog.AddSubgraph(main->session, 1, "body<while");
  const OpDef* step = catalog.AddOp(main, 0, "step<main");
  const OpDef* loop = catalog.AddOp(main, 1, "while<main");
  const OpDef* add = catalog.AddOp(body, 0, "add<body");
  const OpDef* aside = catalog.AddOp(main, 2, "aside<");

  std::minstd_rand random(1);
  int64_t now = 0;
  const auto advance = [&] {
    return now += 1 + static_cast<int64_t>(random() % 50000);
  };
  for (uint64_t number = 0; number < 200; ++number) {
    // From a minute after boot to three weeks, as rounding grows with the time.
    now += 60000000000 + now / 29;
    const RunInfo run = scene.NewRun(main, number);
    const RunInfo inner = scene.NewRun(body, number, &run);
    const int64_t start = now;
    // Steps share their edges with each other and with the run.
    for (int i = 0; i < 5; ++i) {
      const int64_t begin = now;
      out.OnSpan(AtDepth(scene.OpSpan(run, step, begin, advance()), 1, i == 0));
      SpanEvent overlapping = scene.OpSpan(run, aside, start + i, now);
      overlapping.placement = i % 2 ? Placement::kDetached : Placement::kDevice;
      overlapping.name = i % 2 ? nullptr : catalog.AddName("gpu");
      out.OnSpan(overlapping);
    }
    // Three spans with the same times.
    const int64_t begin = now;
    out.OnSpan(AtDepth(scene.OpSpan(inner, add, begin, advance()), 3, true));
    out.OnSpan(AtDepth(scene.RunSpan(inner, begin, now), 2, true));
    out.OnSpan(AtDepth(scene.OpSpan(run, loop, begin, now), 1, false));
    out.OnSpan(scene.RunSpan(run, start, now));
    out.OnInstant(scene.Instant("frame", begin));
    out.OnSpan(scene.ScopeSpan("host<", start, now));
  }
  out.OnCheckpoint(Checkpoint::kFinal);
}

// Runs of "net" take 1 ms, but for a spike of 9 ms and a dip to 0.5 ms.
void PlayLongJob(Scene& scene, Sink& out) {
  Catalog& catalog = scene.trace.catalog;
  const SubgraphDef* main = scene.AddSession("net");
  const SubgraphDef* body = catalog.AddSubgraph(main->session, 1, "body");
  const OpDef* conv = catalog.AddOp(main, 0, "Conv2D");
  const OpDef* loop = catalog.AddOp(main, 1, "While");
  const OpDef* add = catalog.AddOp(body, 0, "Add");
  const ThreadInfo pool = {scene.process, 102, catalog.AddName("pool")};
  constexpr int64_t kUs = 1000;
  int64_t now = 0;
  for (uint64_t number = 0; number < 5000; ++number) {
    RunInfo run = scene.NewRun(main, number);
    run.warmup = number == 0;
    RunInfo inner = scene.NewRun(body, number, &run);
    inner.warmup = run.warmup;
    const int64_t us = run.warmup       ? 50000
                       : number == 3333 ? 9000
                       : number == 1    ? 500
                                        : 1000;
    const int64_t end = now + us * kUs;
    const int64_t middle = end - 400 * kUs;
    SpanEvent on_pool = scene.OpSpan(run, conv, now, middle);
    on_pool.thread = &pool;
    out.OnSpan(on_pool);
    out.OnSpan(AtDepth(scene.OpSpan(inner, add, middle, end), 3, true));
    out.OnSpan(
        AtDepth(scene.RunSpan(inner, middle, end, end - middle), 2, true));
    out.OnSpan(
        AtDepth(scene.OpSpan(run, loop, middle, end, end - middle), 1, false));
    out.OnSpan(scene.RunSpan(run, now, end, end - now));
    CounterEvent rss =
        scene.Counter("rss", int64_t{number == 777 ? 65536 : 2048}, true);
    rss.ns = now = end;
    out.OnCounter(rss);
  }

  // Markup for names, and more spans in one run than are kept.
  const std::string markup = "</script><!--<img src=x onerror=alert(1)>@DATA@";
  const SubgraphDef* marked = scene.AddSession(markup);
  const OpDef* tiny = catalog.AddOp(marked, 0, markup);
  const RunInfo run = scene.NewRun(marked, 0);
  const int64_t begin = now;
  for (size_t i = 0; i < OpenRuns::kMaxDetailsPerRun + 7; ++i, now += 10) {
    out.OnSpan(scene.OpSpan(run, tiny, now, now + 10));
  }
  out.OnSpan(scene.RunSpan(run, begin, now, now - begin));
  out.OnSpan(scene.ScopeSpan(markup, begin, now));

  MemoryEvent memory;
  memory.ns = now;
  memory.thread = &scene.thread;
  memory.address = 64;
  memory.size = 3072;
  memory.name = catalog.AddName(markup);
  out.OnMemory(memory);
  scene.trace.faults[Fault::kDropped] = 12;
  out.OnCheckpoint(Checkpoint::kFinal);
}

// Frames of "face" and "bert" on one thread, of which two are late for being
// preempted, beside "llama" in the second half. Session 3 has 5,000 ops.
void PlayFrames(Scene& scene, Sink& out) {
  constexpr int64_t kMs = 1'000'000;
  Catalog& catalog = scene.trace.catalog;
  OpDetails conv;
  conv.type = "CONV_2D";
  conv.layer = "stem";
  conv.input_shapes = {{1, 128, 128, 3}};
  conv.output_shapes = {{1, 64, 64, 24}};
  conv.flops = 14'745'600;
  const OpDef* const ops[] = {
      catalog.AddOp(scene.AddSession("face"), 2, "Conv", conv),
      catalog.AddOp(scene.AddSession("bert"), 0,
                    "/bert/encoder/layer.11/attention/self/query/MatMul"),
      catalog.AddOp(scene.AddSession("llama"), 0, "MUL_MAT")};
  const ThreadInfo other = {scene.process, 102, catalog.AddName("other")};
  const auto infer = [&](const OpDef* op, uint64_t number, int64_t begin,
                         int64_t end, const ThreadInfo& thread) {
    const RunInfo run = scene.NewRun(op->subgraph, number);
    for (SpanEvent span :
         {AtDepth(scene.OpSpan(run, op, begin, end), 2, true),
          AtDepth(scene.RunSpan(run, begin, end, end - begin), 1, true)}) {
      span.thread = &thread;
      out.OnSpan(span);
    }
  };
  int64_t now = kMs;
  for (uint64_t frame = 0; frame < 40; ++frame, now += kMs) {
    const int64_t begin = now;
    const int64_t lost = frame == 10 ? 30 * kMs : frame == 15 ? 25 * kMs : 0;
    if (lost > 0) {
      out.OnOffCore({{now + kMs, &scene.thread, nullptr, ops[0]},
                     now + kMs + lost,
                     true,
                     0,
                     {nullptr, nullptr, lost}});
    }
    infer(ops[0], frame, begin, now += 4 * kMs + lost, scene.thread);
    infer(ops[1], frame, begin + 4 * kMs + lost, now += 8 * kMs, scene.thread);
    SpanEvent scope = scene.ScopeSpan("frame", begin, now);
    scope.use.watched = true;
    scope.use.preempted_ns = lost;
    out.OnSpan(scope);
    if (frame >= 20) infer(ops[2], frame - 20, begin - kMs / 2, now, other);
    CounterEvent clock =
        scene.Counter("cpu0 MHz", int64_t{frame < 30 ? 1800 : 600}, true);
    clock.ns = now;
    out.OnCounter(clock);
  }
  const SubgraphDef* const wide = scene.AddSession("wide");
  const RunInfo run = scene.NewRun(wide, 0);
  const int64_t begin = now;
  for (uint32_t i = 0; i < 5000; ++i, now += 100) {
    out.OnSpan(scene.OpSpan(run, catalog.AddOp(wide, i, "Add"), now,
                            now + 1 + i % 99));
  }
  out.OnSpan(scene.RunSpan(run, begin, now, now - begin));
  out.OnCheckpoint(Checkpoint::kFinal);
}

void PlayScopes(Scene& scene, Sink& out) {
  SpanEvent outer = scene.ScopeSpan("outer", 0, 4000);
  outer.self_ns = 1000;
  out.OnSpan(scene.ScopeSpan("inner", 0, 3000));
  out.OnSpan(outer);
  out.OnCheckpoint(Checkpoint::kFinal);
}

void PlayNothingYet(Scene& /*scene*/, Sink& out) {
  out.OnCheckpoint(Checkpoint::kRefresh);
}

bool WriteScene(const char* format, const std::string& prefix,
                void (*play)(Scene&, Sink&)) {
  Scene scene;
  Config config;
  config.formats = {format};
  if (play == PlayFrames) config.deadlines = "frame=33ms";
  Problems problems;
  Outputs outputs(config, prefix, scene.trace, problems);
  play(scene, outputs);
  return problems.Message().empty();
}

}  // namespace
}  // namespace ringtrace::internal

int main(int argc, char** argv) {
  namespace internal = ringtrace::internal;
  if (argc != 2) return 2;
  const std::string prefix = argv[1];
  const bool written =
      internal::WriteScene("chrome", prefix, internal::PlayHardSpans) &&
      internal::WriteScene("html", prefix, internal::PlayLongJob) &&
      internal::WriteScene("html", prefix + "-frames", internal::PlayFrames) &&
      internal::WriteScene("html", prefix + "-scopes", internal::PlayScopes) &&
      internal::WriteScene("html", prefix + "-empty", internal::PlayNothingYet);
  return written ? 0 : 1;
}
