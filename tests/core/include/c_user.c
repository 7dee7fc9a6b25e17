// Uses the C API as a C11 program would. The argument is the output path.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ringtrace/c.h"

#define TEXT(text) (text), strlen(text)
#define CHECK(condition)                                      \
  do {                                                        \
    if (!(condition)) {                                       \
      fprintf(stderr, "line %d: %s\n", __LINE__, #condition); \
      exit(1);                                                \
    }                                                         \
  } while (0)

static void CountFrames(void* user, const ringtrace_event* event) {
  CHECK(event->size == sizeof(*event));
  CHECK(strcmp(event->name.data, "frame") == 0);
  ++*(int*)user;
}

static void NoteConv(void* user, const ringtrace_span_statistics* row) {
  if (row->kind == RINGTRACE_EVENT_OP &&
      strcmp(row->backend.data, "npu") == 0) {
    *(double*)user = row->total_us;
  }
}

static void Record(void) {
  const ringtrace_session session = ringtrace_session_create(TEXT("net"));
  const ringtrace_subgraph graph =
      ringtrace_subgraph_add(session, TEXT("main"));
  const int64_t dims[] = {1, 224, 3};
  const ringtrace_shape shape = {dims, 3};
  const ringtrace_op_info info = {.size = sizeof(info),
                                  .backend = {TEXT("npu")},
                                  .input_shapes = &shape,
                                  .input_shape_count = 1,
                                  .has_index = 1,
                                  .index = 6,
                                  .io_bytes = 4096};
  const ringtrace_op conv = ringtrace_op_add(graph, TEXT("Conv2D"), &info);
  const ringtrace_op relu = ringtrace_op_add(graph, TEXT("Relu"), NULL);
  const ringtrace_name name = ringtrace_name_get(TEXT("frame"));

  const ringtrace_token scope = ringtrace_begin_scope(name);
  const ringtrace_token run = ringtrace_begin_run(graph);
  ringtrace_device_op(run, conv, ringtrace_name_get(TEXT("NPU")), 1000, 43000);
  ringtrace_end(ringtrace_begin_op(run, relu));
  CHECK(ringtrace_is_recorded(run));
  ringtrace_end(run);
  ringtrace_end(scope);
  ringtrace_instant(name);
  ringtrace_counter(ringtrace_name_get(TEXT("queue")), 3);
  ringtrace_counter_real(ringtrace_name_get(TEXT("load")), 0.5);
  ringtrace_alloc((uintptr_t)dims, sizeof(dims), name);
  ringtrace_annotate(ringtrace_name_get(TEXT("epoch")));
  ringtrace_free((uintptr_t)dims);
  ringtrace_session_destroy(session);
}

static void LookUp(const char* output) {
  char path[4096];
  snprintf(path, sizeof(path), "%s.exec_time.json", output);
  const ringtrace_exec_time_key key = {
      {TEXT("npu")}, {TEXT("Conv2D")}, 0, 4096};
  ringtrace_exec_time_table* table = ringtrace_exec_time_create();
  CHECK(ringtrace_exec_time_lookup(table, key) ==
        RINGTRACE_EXEC_TIME_NOT_FOUND);
  CHECK(ringtrace_exec_time_load(table, TEXT(path), NULL));
  CHECK(ringtrace_exec_time_lookup(table, key) == 42);
  CHECK(ringtrace_exec_time_update(table, key, 58));
  CHECK(ringtrace_exec_time_save(table, TEXT(path), NULL));
  ringtrace_exec_time_destroy(table);
}

int main(int argc, char** argv) {
  CHECK(argc == 2);
  const ringtrace_option options[] = {{"RINGTRACE_OUTPUT", argv[1]},
                                      {"RINGTRACE_FORMATS", "chrome,exec-time"},
                                      {"RINGTRACE_WARMUP", "many"}};
  ringtrace_result result = {.size = sizeof(result)};
  CHECK(!ringtrace_start(options, 3, &result) && !result.ok);
  CHECK(strstr(result.message, "RINGTRACE_WARMUP") != NULL);
  CHECK(ringtrace_start(options, 2, &result) && result.ok);
  CHECK(ringtrace_is_recording());

  int frames = 0;
  const ringtrace_text frame = {TEXT("frame")};
  const ringtrace_listener_info info = {
      .size = sizeof(info),
      .notify = CountFrames,
      .user = &frames,
      .kinds = RINGTRACE_EVENT_SCOPE | RINGTRACE_EVENT_INSTANT,
      .names = &frame,
      .name_count = 1};
  const ringtrace_listener listener = ringtrace_subscribe(&info);
  Record();
  CHECK(ringtrace_flush(NULL));
  CHECK(ringtrace_unsubscribe(listener) && frames == 2);
  double conv_us = 0;
  CHECK(ringtrace_snapshot(NoteConv, &conv_us, NULL) && conv_us == 42);
  CHECK(ringtrace_stop(&result) && result.dropped == 0);
  CHECK(!ringtrace_is_recording());
  LookUp(argv[1]);
  return 0;
}
